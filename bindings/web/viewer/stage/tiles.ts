// Images on the GPU. Each is cut along one grid, so that it may be larger than any texture, and so that the tiles of
// two images match, whatever their windows are.

import type { Rect } from "exrkit";

import { bitsOf, type Image } from "../picture/image.js";
import { intersection } from "../rect.js";

/** The side of the grid's cells. Every GPU with WebGL2 has textures of this size. */
export const CELL_SIDE = 2048;

export class Tiles {
  readonly #textures = new Map<Image, Map<string, WebGLTexture>>();
  readonly #placeholder: WebGLTexture;

  constructor(private readonly gl: WebGL2RenderingContext) {
    const pixel = { x: 0, y: 0, width: 1, height: 1 };
    this.#placeholder = this.#upload(pixel, pixel, 1, new Uint32Array(1));
  }

  /** Binds what an image has of a cell to a texture unit, and returns that rectangle. It is uploaded on first use. */
  bind(unit: number, image: Image | undefined, cell: Rect): Rect | undefined {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + unit);
    const rect = image && intersection(image, cell);
    if (!rect) {
      gl.bindTexture(gl.TEXTURE_2D, this.#placeholder);
      return undefined;
    }
    const textures = this.#textures.get(image) ?? new Map<string, WebGLTexture>();
    const key = `${cell.x} ${cell.y}`;
    const texture = textures.get(key) ?? this.#upload(image, rect, image.channels.length, bitsOf(image));
    this.#textures.set(image, textures.set(key, texture));
    gl.bindTexture(gl.TEXTURE_2D, texture);
    return rect;
  }

  keepOnly(images: readonly (Image | undefined)[]): void {
    for (const [image, textures] of this.#textures) {
      if (images.includes(image)) continue;
      for (const texture of textures.values()) this.gl.deleteTexture(texture);
      this.#textures.delete(image);
    }
  }

  /** `bits` covers `window`, with one or four channels. One channel has 32 bits. */
  #upload(window: Rect, rect: Rect, channels: number, bits: Uint16Array | Uint32Array): WebGLTexture {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.pixelStorei(gl.UNPACK_ROW_LENGTH, window.width);
    const isHalf = bits instanceof Uint16Array;
    const [stored, format] =
      channels === 1 ? [gl.R32UI, gl.RED_INTEGER] : [isHalf ? gl.RGBA16UI : gl.RGBA32UI, gl.RGBA_INTEGER];
    const start = ((rect.y - window.y) * window.width + rect.x - window.x) * channels;
    gl.texImage2D(
      gl.TEXTURE_2D,
      0,
      stored,
      rect.width,
      rect.height,
      0,
      format,
      isHalf ? gl.UNSIGNED_SHORT : gl.UNSIGNED_INT,
      bits,
      start,
    );
    return texture;
  }
}
