// Writes an RGBA image as luminance and chroma with the reference library, whose Python package cannot:
//
//   c++ make_chroma.cpp $(pkg-config --cflags --libs OpenEXR) -o /tmp/make_chroma
//   /tmp/make_chroma scene-zip.exr scene-chroma.exr

#include <ImfRgbaFile.h>

#include <vector>

int main(int, char** paths) {
    Imf::RgbaInputFile input(paths[1]);
    const auto window = input.dataWindow();
    const int width = window.max.x - window.min.x + 1;
    const int height = window.max.y - window.min.y + 1;
    std::vector<Imf::Rgba> pixels(width * height);
    Imf::Rgba* origin = pixels.data() - window.min.x - window.min.y * width;
    input.setFrameBuffer(origin, 1, width);
    input.readPixels(window.min.y, window.max.y);

    Imf::RgbaOutputFile output(paths[2], input.displayWindow(), window, Imf::WRITE_YCA);
    output.setFrameBuffer(origin, 1, width);
    output.writePixels(height);
}
