//! Files built byte by byte, without the writer and without validation.

pub fn ints(values: &[i32]) -> Vec<u8> {
    bytemuck::cast_slice(values).to_vec()
}

pub fn channel_list(names: &[&str]) -> Vec<u8> {
    names
        .iter()
        .flat_map(|name| [name.as_bytes(), &[0], &ints(&[0, 0, 1, 1])].concat())
        .chain([0])
        .collect()
}

#[derive(Clone)]
pub struct RawFile {
    pub flags: i32,
    pub attributes: Vec<(Vec<u8>, &'static str, Vec<u8>)>,
    /// In the order of the offset table.
    pub chunks: Vec<Vec<u8>>,
    pub backwards: bool,
    pub gap: usize,
    pub offset: fn(usize, u64) -> u64,
}

impl RawFile {
    /// Uncompressed `u32` channels `A` and `B` of 3 x 4 pixels, with the [`samples`](Self::samples).
    pub fn new() -> Self {
        let row = |y: i32| {
            ints(&[y, 24, 3 * y, 3 * y + 1, 3 * y + 2, 12 + 3 * y, 13 + 3 * y, 14 + 3 * y])
        };
        let one = 1f32.to_le_bytes().to_vec();
        Self {
            flags: 0,
            attributes: Vec::new(),
            chunks: (0..4).map(row).collect(),
            backwards: false,
            gap: 0,
            offset: |_, at| at,
        }
        .add("channels", "chlist", channel_list(&["A", "B"]))
        .add("compression", "compression", vec![0])
        .add("dataWindow", "box2i", ints(&[0, 0, 2, 3]))
        .add("displayWindow", "box2i", ints(&[0, 0, 9, 9]))
        .add("lineOrder", "lineOrder", vec![0])
        .add("pixelAspectRatio", "float", one.clone())
        .add("screenWindowCenter", "v2f", vec![0; 8])
        .add("screenWindowWidth", "float", one)
    }

    pub fn samples() -> Vec<u8> {
        ints(&(0..24).collect::<Vec<_>>())
    }

    pub fn add(mut self, name: impl AsRef<[u8]>, type_name: &'static str, value: Vec<u8>) -> Self {
        self.attributes.push((name.as_ref().to_vec(), type_name, value));
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.attributes.retain(|(known, ..)| known != name.as_bytes());
        self
    }

    pub fn set(self, name: &str, type_name: &'static str, value: Vec<u8>) -> Self {
        self.without(name).add(name, type_name, value)
    }

    pub fn header(&self) -> Vec<u8> {
        let attributes = self.attributes.iter().flat_map(|(name, type_name, value)| {
            [name, &[0][..], type_name.as_bytes(), &[0], &ints(&[value.len() as i32]), value]
                .concat()
        });
        attributes.chain([0]).collect()
    }

    pub fn build(&self) -> Vec<u8> {
        let mut file = [ints(&[20_000_630, 2 | self.flags]), self.header()].concat();
        let (table, count) = (file.len(), self.chunks.len());
        file.resize(table + 8 * count, 0);
        for index in (0..count).map(|nth| if self.backwards { count - 1 - nth } else { nth }) {
            file.resize(file.len() + self.gap, 0xFF);
            let offset = (self.offset)(index, file.len() as u64);
            file[table + 8 * index..][..8].copy_from_slice(&offset.to_le_bytes());
            file.extend(&self.chunks[index]);
        }
        file
    }
}
