//! Reads a region of a tiled image over HTTP ranges, and prints the requests and bytes that it took. The
//! server is started here, on the loopback address.

use std::error::Error;
use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use exrkit::{Channel, Image, Layer, Layout, ReadAt, Reader, Rect, Source, Tiles};

struct HttpFile {
    agent: ureq::Agent,
    url: String,
    requests: AtomicUsize,
    bytes: AtomicUsize,
}

impl ReadAt for HttpFile {
    fn size(&self) -> io::Result<u64> {
        self.requests.fetch_add(1, Relaxed);
        let response = self.agent.head(&self.url).call().map_err(io::Error::other)?;
        let length = response
            .headers()
            .get("Content-Length")
            .and_then(|text| text.to_str().ok()?.parse().ok());
        length.ok_or_else(|| io::Error::other("the server gave no length"))
    }

    fn read_exact_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        self.requests.fetch_add(1, Relaxed);
        self.bytes.fetch_add(buffer.len(), Relaxed);
        let range = format!("bytes={position}-{}", position + buffer.len() as u64 - 1);
        let response =
            self.agent.get(&self.url).header("Range", range).call().map_err(io::Error::other)?;
        if response.status() != 206 {
            return Err(io::Error::other("the server ignored the range"));
        }
        response.into_body().into_reader().read_exact(buffer)
    }

    fn is_costly(&self) -> bool {
        true
    }
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let image = noise()?;
    let size = image.len();
    let agent = ureq::Agent::config_builder().proxy(None).build().into();
    let file = HttpFile { agent, url: serve(image)?, requests: 0.into(), bytes: 0.into() };

    let reader = Reader::open(Source::positioned(&file))?;
    let region = Rect::new(400, 300, 200, 150);
    let mut pixels = vec![0.0f32; region.area()];
    reader.part(0)?.region(region).channels(["Y"]).read_into(&mut pixels, Layout::Planar)?;
    println!("{region} took {:?} requests for {:?} of {size} bytes", file.requests, file.bytes);
    Ok(())
}

/// A tiled file that hardly compresses.
fn noise() -> exrkit::Result<Vec<u8>> {
    let samples = (0..1024 * 1024).map(|at| (at as f32).sin()).collect();
    let mut layer =
        Layer::new(Rect::from_size(1024, 1024), [Channel::new("Y", 1024, 1024, samples)?])?;
    layer.header_mut().set_tiles(Some(Tiles::new(64, 64)))?;
    let mut file = Vec::new();
    Image::from(layer).write(&mut file).map(|()| file)
}

/// Serves a file and ranges of it until the program ends, and returns its URL.
fn serve(file: Vec<u8>) -> Result<String, Box<dyn Error + Send + Sync>> {
    let server = tiny_http::Server::http("127.0.0.1:0")?;
    let url = format!("http://{}/noise.exr", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let range =
                request.headers().iter().find(|header| header.field.equiv("Range")).and_then(
                    |header| {
                        let (first, last) =
                            header.value.as_str().strip_prefix("bytes=")?.split_once('-')?;
                        file.get(first.parse().ok()?..=last.parse().ok()?)
                    },
                );
            let (status, body) = range.map_or((200, &file[..]), |range| (206, range));
            let response =
                tiny_http::Response::new(status.into(), Vec::new(), body, Some(body.len()), None);
            request.respond(response.with_chunked_threshold(usize::MAX)).ok();
        }
    });
    Ok(url)
}
