"""Makes the test images: synthetic scenes, encoded by the reference library.

    pip install OpenEXR==3.5.5 OpenImageIO==3.2.3.0 'numpy>=2,<3'
    python test-images/make.py

Beside each NAME.exr, expected/NAME.bin holds what the reference decodes from it: for each part,
level and channel in sorted order, the little-endian samples. A deep part starts with its u32 sample
counts. The other files in expected/ are results of numpy or OpenImageIO for the operations.
"""

from pathlib import Path

import numpy as np
import OpenEXR
import OpenImageIO as oiio

HERE = Path(__file__).resolve().parent
CODECS = "none rle zips zip piz pxr24 b44 b44a dwaa dwab htj2k256 htj2k32 lj2k zstd".split()  # noqa: SIM905
BALL, FLOOR = 0x13851A76, 0x42C9679F  # the published Cryptomatte ids of "bunny" and "default"


def expect(name, *arrays):
    (HERE / "expected").mkdir(exist_ok=True)
    (HERE / "expected" / f"{name}.bin").write_bytes(b"".join(a.tobytes() for a in arrays))


def header(codec, origin=(0, 0), size=None, **more):
    name = ("NO" if codec == "none" else codec.upper()) + "_COMPRESSION"
    found = {"compression": getattr(OpenEXR, name), "type": OpenEXR.scanlineimage} | more
    if size:
        last = (origin[0] + size[0] - 1, origin[1] + size[1] - 1)
        found["dataWindow"] = (np.array(origin, "i4"), np.array(last, "i4"))
        found.setdefault("displayWindow", (np.array((0, 0), "i4"), np.array((95, 63), "i4")))
    return found


def tiles(width, height):
    description = OpenEXR.TileDescription()
    description.xSize, description.ySize = width, height
    return {"type": OpenEXR.tiledimage, "tiles": description}


def decoded(path):
    for part in OpenEXR.File(str(path), separate_channels=True).parts:
        planes = [part.channels[name].pixels for name in sorted(part.channels)]
        if planes[0].dtype == object:
            yield np.array([0 if p is None else len(p) for p in planes[0].flat], "u4")
            planes = [np.concatenate([p for p in plane.flat if p is not None]) for plane in planes]
        yield from planes


def save(name, *parts):
    """Each part is a header and its channels."""

    def dense(planes):
        return {k: np.ascontiguousarray(v) if isinstance(v, np.ndarray) else v for k, v in planes.items()}

    path = HERE / f"{name}.exr"
    if len(parts) == 1:
        OpenEXR.File(parts[0][0], dense(parts[0][1])).write(str(path))
    else:
        OpenEXR.File([OpenEXR.Part(h, dense(c), h["name"]) for h, c in parts]).write(str(path))
    expect(name, *decoded(path))
    return path


def render(width, height):
    """A ball on a tile floor in an empty frame, with a glow that has light but no alpha."""
    y, x = (np.mgrid[:height, :width] + 0.5) / height
    x = x - width / height / 2
    dx, dy, radius = x + 0.08, y - 0.47, 0.25
    ball = np.clip((radius - np.hypot(dx, dy)) * height + 0.5, 0, 1)
    normal = np.stack([dx, -dy, np.sqrt(np.maximum(radius**2 - dx**2 - dy**2, 0))]) / radius
    lit = np.clip(np.tensordot([0.55, 0.6, 0.58], normal, 1), 0, 1)
    distance = 1 / np.maximum(y - 0.3, 0.01)
    floor = (y > 0.58) * (y < 0.88) * (np.abs(x * distance) < 1.05) * (1 - ball)
    checks = (np.floor(x * distance * 3) + np.floor(distance * 3)) % 2
    shade = 1 - 0.85 * np.exp(-(((dx + 0.1) / 0.25) ** 2) - ((y - 0.72) / 0.06) ** 2)
    tint = np.array([0.8, 0.22, 0.06])[:, None, None]
    cool = np.array([0.7, 0.85, 1.0])[:, None, None]
    diffuse = ball * tint * (0.05 + lit) + floor * cool * shade * (0.08 + 0.4 * checks)
    specular = ball * 6 * lit**60 * np.ones((3, 1, 1))
    glow = np.maximum(1 - np.hypot(x - 0.42, y - 0.24) / 0.16, 0) ** 3 * np.array([4, 3, 1.2])[:, None, None]
    depth = np.where(ball > 0.5, 2.4 - radius * normal[2], (floor > 0) * distance)
    return {
        "rgb": diffuse + specular + glow,
        "alpha": ball + floor,
        "diffuse": diffuse,
        "specular": specular,
        "glow": glow,
        "normal": normal * (ball > 0.5) + np.array([0, 1, 0])[:, None, None] * (floor > 0.5),
        "depth": depth,
        "ball": ball,
        "floor": floor,
    }


def group(prefix, names, planes, dtype="f2"):
    return {prefix + name: plane.astype(dtype) for name, plane in zip(names, planes, strict=True)}


def rgba(scene, prefix=""):
    return group(prefix, "RGBA", [*scene["rgb"], scene["alpha"]])


def flat_images():
    scene, small = render(96, 64), render(53, 37)
    grain = np.random.default_rng(1).normal(1, 0.02, (3, 37, 53))
    mixed = (
        group("", "RGB", small["rgb"] * grain, "f4")
        | group("", ["A", "Y"], [small["alpha"], small["rgb"][1]])
        | {"Z": small["depth"].astype("f4"), "id": (small["ball"] > 0.5) * np.uint32(0xF0000001)}
    )
    for codec in CODECS:
        save(f"scene-{codec}", (header(codec), rgba(scene)))
        save(f"mixed-{codec}", (header(codec, (-7, 11), (53, 37), **tiles(32, 24)), mixed))
    save("decreasing", (header("zip", (3, -5), (53, 37), lineOrder=OpenEXR.DECREASING_Y), rgba(small)))
    save(
        "multi-part",
        (header("zip", (0, 0), (96, 64), name="depth"), {"Z": scene["depth"].astype("f4")}),
        (header("piz", (20, 10), (53, 37), name="rgba", **tiles(16, 16)), rgba(small)),
    )

    for name, rounding in ("mip-down", 0), ("mip-up", 1):
        path, (width, height), levels = str(HERE / f"{name}.exr"), (53, 37), []
        output = oiio.ImageOutput.create(path)
        while not levels or levels[-1].size > 3:
            spec = oiio.ImageSpec(width, height, 3, "half")
            spec.tile_width = spec.tile_height = 16
            spec.attribute("textureformat", "Plain Texture")
            spec.attribute("openexr:roundingmode", rounding)
            spec.attribute("DateTime", "2026:01:01 00:00:00")
            assert output.open(path, spec, "AppendMIPLevel" if levels else "Create")
            levels.append(render(width, height)["rgb"].astype("f2"))
            assert output.write_image(np.ascontiguousarray(levels[-1].transpose(1, 2, 0)))
            width, height = (max(1, (n + rounding) // 2) for n in (width, height))
        output.close()
        expect(name, *(level[::-1] for level in levels))

    colour = render(96, 80)["rgb"] + 0.02
    luminance = np.tensordot([0.2126, 0.7152, 0.0722], colour, 1)
    path = HERE / "luminance-chroma.exr"
    file = OpenEXR.File(header("piz"), {name: luminance.astype("f2") for name in ("Y", "RY", "BY")})
    for name, plane in ("RY", colour[0]), ("BY", colour[2]):  # the constructor takes no subsampled planes
        channel = file.channels()[name]
        channel.pixels = np.ascontiguousarray((plane / luminance - 1).astype("f2")[::2, ::2])
        channel.xSampling, channel.ySampling, channel.pLinear = 2, 2, True
    file.write(str(path))
    expect("luminance-chroma", *decoded(path))
    oiio.attribute("openexr:core", 0)  # only the C++ interface reconstructs RGB
    expect("luminance-chroma.rgb", oiio.ImageInput.open(str(path)).read_image("half"))


def cryptomatte_ranks(scene):
    """The id and the coverage of the object that covers most of each pixel, then of the other."""
    ball_first = scene["ball"] >= scene["floor"]
    ranks = []
    for is_ball in ball_first, ~ball_first:
        coverage = np.where(is_ball, scene["ball"], scene["floor"]).astype("f4")
        ranks += [(np.where(is_ball, BALL, FLOOR) * (coverage > 0)).astype("u4").view("f4"), coverage]
    return ranks


def cryptomatte_attributes(name):
    return {
        f"cryptomatte/3ae39a5/{key}": value
        for key, value in {
            "name": name,
            "hash": "MurmurHash3_32",
            "conversion": "uint32_to_float32",
            "manifest": f'{{"bunny":"{BALL:08x}","default":"{FLOOR:08x}"}}',
        }.items()
    }


def passes():
    scene = render(288, 192)
    ranks = cryptomatte_ranks(scene)
    planes = (
        rgba(scene, "ViewLayer.Combined.")
        | group("ViewLayer.Diffuse.", "RGB", scene["diffuse"])
        | group("ViewLayer.Specular.", "RGB", scene["specular"])
        | group("ViewLayer.Normal.", "XYZ", scene["normal"])
        | group("ViewLayer.Depth.", "Z", [scene["depth"]], "f4")
        | group("CryptoObject00.", "RGBA", ranks, "f4")
    )
    metadata = cryptomatte_attributes("CryptoObject")
    OpenEXR.File(header("zip", **metadata), {k: np.ascontiguousarray(v) for k, v in planes.items()}).write(
        str(HERE / "passes.exr")
    )
    expect("passes.matte", scene["ball"].astype("f4"))


def stereo_parts():
    """As Blender lays it out: a part per pass and view, and what is for the whole file in part 0 only."""
    parts = []
    for view, width in ("left", 48), ("right", 52):
        scene = {name: plane[..., :48] for name, plane in render(width, 32).items()}
        hit = scene["alpha"] > 0
        for name, names, planes, is_data in (
            ("Combined", "RGBA", [*scene["rgb"], scene["alpha"]], False),
            ("Diffuse", "RGB", scene["diffuse"], False),
            ("Depth", "Z", [np.where(hit, scene["depth"], 1e10)], True),
            ("Normal", "XYZ", scene["normal"], True),
            ("Bent", "RGB", scene["normal"][::-1], True),  # data, by its part's word alone
            ("Object Index", "X", [hit * 4097 + (scene["ball"] > 0.5) * 2], True),
            ("Things00", "rgba", cryptomatte_ranks(scene), True),
        ):  # ids, by part 0's word alone
            more = {"colorInteropID": "data"} if is_data else {}
            if not parts:
                more = {"colorInteropID": "lin_ap1_scene"} | cryptomatte_attributes("ViewLayer.Things")
            channels = {k: np.ascontiguousarray(v) for k, v in group(f"ViewLayer.{name}.", names, planes, "f4").items()}
            parts.append(OpenEXR.Part(header("zip", view=view, **more), channels, f"ViewLayer.{name}-{view}"))
    OpenEXR.File(parts).write(str(HERE / "stereo-parts.exr"))


def deep_images():
    random = np.random.default_rng(2)
    counts = random.integers(0, 5, (24, 40))
    counts[:3], counts[:, -4:], counts[10:12] = 0, 0, 0
    planes = {name: np.empty(counts.shape, object) for name in ["A", "B", "G", "R", "Z", "id"]}
    for (y, x), count in np.ndenumerate(counts):
        if count:
            alpha = random.integers(1, 9, count) / 8
            values = [
                alpha,
                alpha * x / 40,
                alpha * y / 24,
                alpha,
                np.arange(count) + 1.0 + x // 8,
                np.arange(count) + 7,
            ]
            for (name, plane), value in zip(planes.items(), values, strict=True):
                plane[y, x] = value.astype({"Z": "f4", "id": "u4"}.get(name, "f2"))
    for codec in "none", "rle", "zips", "zstd":
        save(f"deep-{codec}", (header(codec, (-3, 8), (40, 24), type=OpenEXR.deepscanline), planes))
    save("deep-tiles", (header("zips", (-3, 8), (40, 24), **tiles(16, 10) | {"type": OpenEXR.deeptile}), planes))
    flat = oiio.ImageBufAlgo.flatten(oiio.ImageBuf(str(HERE / "deep-zips.exr")))
    expect("deep.flat", oiio.ImageBufAlgo.channels(flat, ("R", "G", "B", "A")).get_pixels("float"))


def operations():
    planes = np.stack(list(decoded(HERE / "scene-zip.exr"))).astype("f4")  # A, B, G, R
    alpha, colour = planes[:1], planes[1:]
    for name, result in {
        "premultiply": colour * alpha,
        "unpremultiply": colour / np.where(alpha == 0, 1, alpha),
        "expose": colour * np.float32(2**1.5),
    }.items():
        expect(f"scene.{name}", np.concatenate([alpha, result]).astype("f2"))
    expect("scene.flipped", planes[:, ::-1, ::-1].astype("f2"))
    expect("scene.mip", planes.reshape(4, 32, 2, 48, 2).mean((2, 4)))
    wide = planes.reshape(4, -1).astype("f8")
    expect("scene.statistics", np.stack([wide.min(1), wide.max(1), wide.mean(1)], 1))
    error = np.abs(wide - np.stack(list(decoded(HERE / "scene-b44.exr"))).reshape(4, -1))
    expect("scene.b44-error", np.stack([error.max(1), np.sqrt((error**2).mean(1)), (error > 0.01).sum(1)], 1))
    inside = [np.nonzero(mask) for mask in (alpha[0], planes.any(0))]
    expect("scene.bounds", np.array([[x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1] for y, x in inside], "i4"))


if __name__ == "__main__":
    flat_images()
    passes()
    stereo_parts()
    deep_images()
    operations()
