#version 300 es
// Shades one cell of the grid that images are cut into; see `renderer.ts`.
//
// Samples come as their bits. That keeps ids whole, and tells NaN from a number on any GPU. Such textures have no
// filter, so a pixel of the screen averages several of the image itself.

precision highp float;
precision highp int;
precision highp usampler2D;

const int HALF = 0, FLOAT = 1, INTEGER = 2;
const int LIGHT = 0, DATA = 1, IDS = 2;
const int FINE = 0, INFINITE = 1, NAN = 2;
const int ALPHA = 3;

/** Larger values are cut to this, so that sums of them stay finite. */
const float VAST = 1e30;
const vec3 LUMINANCE = vec3(0.2126, 0.7152, 0.0722);

/** What an image has of the cell, from the cell's corner. */
struct Tile {
  ivec2 start;
  ivec2 size;
  int type;
};

uniform usampler2D imageSamples, referenceSamples, matteSamples;
uniform Tile image, reference, matte;
uniform bool hasReference, hasMatte;

/** The position in the cell of the screen's bottom left corner, and how far it moves with each pixel of the screen. */
uniform vec2 corner, stride;
uniform ivec2 taps;
/** The pixels that a tap may fall on. */
uniform ivec2 firstPixel, lastPixel;

uniform int kind;
/** The components that are shown as red, green and blue. */
uniform ivec3 sources;
uniform vec2 range;
/** The gamma of the stored values, or 0 for the curve of sRGB. */
uniform float curve;
uniform mat3 toRec709;
uniform bool hasAlpha, isDepth;

uniform float gain, gamma;
uniform bool hasToneCurve, hasFalseColour, hasMarks, isMatteAlone;
uniform vec3 falseColours[9];
uniform float middleGrey, falseColourStops;
/** The side of a square of the checkerboard. With 0 there is none, and with -1 alpha is kept for a file. */
uniform float checkerSide;

out vec4 shown;

uvec4 bitsAt(usampler2D samples, Tile tile, ivec2 pixel) {
  ivec2 at = pixel - tile.start;
  bool isInside = all(greaterThanEqual(at, ivec2(0))) && all(lessThan(at, tile.size));
  return isInside ? texelFetch(samples, at, 0) : uvec4(0u);
}

int oddity(uint bits, int type) {
  uint magnitude = bits & (type == HALF ? 0x7FFFu : 0x7FFFFFFFu);
  uint infinity = type == HALF ? 0x7C00u : 0x7F800000u;
  return type == INTEGER || magnitude < infinity ? FINE : magnitude == infinity ? INFINITE : NAN;
}

/** NaN is 0. */
float valueOf(uint bits, int type) {
  if (type == INTEGER) return float(bits);
  int odd = oddity(bits, type);
  if (odd == NAN) return 0.0;
  if (odd == INFINITE) return (bits & (type == HALF ? 0x8000u : 0x80000000u)) == 0u ? VAST : -VAST;
  return clamp(type == HALF ? unpackHalf2x16(bits).x : uintBitsToFloat(bits), -VAST, VAST);
}

/** The same id has the same bits as a half and as a float. */
uint idOf(uint bits, int type) {
  return type == HALF ? floatBitsToUint(valueOf(bits, type)) : bits;
}

/** The colours of the library's previews. Zero stays black. */
vec3 colourOfId(uint id) {
  uint hash = (id ^ id >> 15) * 0x9E3779B1u;
  return id == 0u ? vec3(0.0) : 0.2 + vec3(uvec3(hash) >> uvec3(8u, 16u, 24u) & 255u) / 320.0;
}

vec3 fromSrgb(vec3 values) {
  vec3 curved = pow((clamp(values, 0.0, 1e9) + 0.055) / 1.055, vec3(2.4));
  return mix(curved, values / 12.92, lessThanEqual(values, vec3(0.04045)));
}

vec3 toSrgb(vec3 light) {
  return mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, lessThanEqual(light, vec3(0.0031308)));
}

/** One pixel as light or as shades, with its alpha. It raises `odd` to the worst that it finds. */
vec4 shade(ivec2 pixel, inout int odd) {
  uvec4 own = bitsAt(imageSamples, image, pixel);
  uvec4 other = hasReference ? bitsAt(referenceSamples, reference, pixel) : uvec4(0u);
  if (kind == IDS) {
    uint id = idOf(own[sources.r], image.type);
    return vec4(hasReference ? vec3(id != idOf(other[sources.r], reference.type)) : colourOfId(id), 1.0);
  }

  vec3 values;
  for (int primary = 0; primary < 3; primary++) {
    int source = sources[primary];
    int found = oddity(own[source], image.type);
    values[primary] = valueOf(own[source], image.type);
    if (hasReference) {
      int inOther = oddity(other[source], reference.type);
      found = found == inOther ? FINE : max(found, inOther);
      values[primary] = abs(values[primary] - valueOf(other[source], reference.type));
    }
    odd = max(odd, isDepth && found == INFINITE ? FINE : found);
  }
  if (kind == DATA) {
    vec3 shades = (values - range.x) / (range.y - range.x);
    // A far background is no brighter than white, or it would spill over the edges of objects.
    return vec4(clamp(shades, 0.0, 1.0 / gain), 1.0);
  }

  if (curve != 1.0) values = curve == 0.0 ? fromSrgb(values) : pow(clamp(values, 0.0, 1e9), vec3(curve));
  if (!hasAlpha) return vec4(toRec709 * values, 1.0);
  odd = max(odd, oddity(own[ALPHA], image.type));
  return vec4(toRec709 * values, clamp(valueOf(own[ALPHA], image.type), 0.0, 1.0));
}

vec3 falseColour(float fraction) {
  float place = clamp(fraction, 0.0, 1.0) * 8.0;
  int below = min(int(place), 7);
  return mix(falseColours[below], falseColours[below + 1], place - float(below));
}

/** Above 0.5, a hyperbola that starts with the same slope and never reaches 1, as in the library's previews. */
vec3 rollOff(vec3 light) {
  return mix(1.0 - 0.25 / max(light, 0.5), light, lessThanEqual(light, vec3(0.5)));
}

/** From exposed light or shades to the colour on the screen. Only a file gets an alpha below 1. */
vec4 finish(vec3 exposed, float alpha) {
  exposed = clamp(exposed, 0.0, VAST);
  if (hasFalseColour) {
    float stops = log2(max(dot(exposed, LUMINANCE), 1e-20) / middleGrey);
    float fraction = kind == LIGHT ? 0.5 + stops / (2.0 * falseColourStops) : dot(exposed, vec3(1.0 / 3.0));
    return vec4(falseColour(fraction), 1.0);
  }
  if (kind == LIGHT && hasToneCurve) exposed = rollOff(exposed);
  vec3 adjusted = pow(min(exposed, 1.0), vec3(1.0 / gamma));
  if (kind == DATA) return vec4(adjusted, 1.0);

  if (checkerSide < 0.0) {
    // A PNG's colours are not premultiplied. Light without alpha, such as a flame, gets as much as it takes to be seen.
    float needed = max(alpha, max(adjusted.r, max(adjusted.g, adjusted.b)));
    return vec4(toSrgb(needed > 0.0 ? adjusted / needed : adjusted), needed);
  }
  // Colours are premultiplied, so the checkerboard is added as light.
  if (checkerSide > 0.0) {
    ivec2 square = ivec2(gl_FragCoord.xy / checkerSide);
    adjusted += (1.0 - alpha) * (((square.x ^ square.y) & 1) == 0 ? 0.03 : 0.06);
  }
  return vec4(toSrgb(min(adjusted, 1.0)), 1.0);
}

void main() {
  vec4 sum = vec4(0.0);
  float coverage = 0.0;
  int odd = FINE;
  for (int row = 0; row < taps.y; row++) {
    for (int column = 0; column < taps.x; column++) {
      vec2 onScreen = floor(gl_FragCoord.xy) + (vec2(column, row) + 0.5) / vec2(taps);
      ivec2 pixel = clamp(ivec2(floor(corner + onScreen * stride)), firstPixel, lastPixel);
      sum += shade(pixel, odd);
      if (hasMatte) coverage += valueOf(bitsAt(matteSamples, matte, pixel).r, FLOAT);
    }
  }
  vec4 mean = sum / float(taps.x * taps.y);
  coverage = clamp(coverage / float(taps.x * taps.y), 0.0, 1.0);

  shown = kind == IDS ? mean : finish(mean.rgb * gain, mean.a);
  if (hasMatte && isMatteAlone) {
    shown = vec4(vec3(coverage), 1.0);
  } else if (hasMatte) {
    shown.rgb = mix(vec3(0.3 * dot(shown.rgb, LUMINANCE)), shown.rgb, coverage);
  }
  if (hasMarks && odd != FINE) shown = odd == NAN ? vec4(1.0, 0.0, 1.0, 1.0) : vec4(0.0, 1.0, 1.0, 1.0);
}
