"""Small files for the tests of reading and writing, and ways to look into them."""

from fractions import Fraction

import av
import cv2
import numpy as np

from cleanplate.media import open_source

WIDTH, HEIGHT = 96, 64
RATE = 25
SAMPLE_RATE = 48_000


def numbered(number, width=WIDTH, height=HEIGHT):
    """A picture that shows its number in eight bars, over a texture that gives codecs work."""
    bits = np.unpackbits(np.array([number], np.uint8))[None] * np.uint8(160)
    bars = cv2.resize(bits, (width, height), interpolation=cv2.INTER_NEAREST)
    texture = np.random.default_rng(0).integers(30, 70, (height, width), np.uint8)
    return np.dstack([bars + np.roll(texture, number, axis=1)] * 3)


def number_of(pixels):
    bars = cv2.resize(pixels, (8, 1), interpolation=cv2.INTER_AREA).reshape(8, -1).mean(axis=1)
    return int(np.packbits(bars > 128)[0])


def numbers(frames):
    return [number_of(frame.picture.to_display()) for frame in frames]


def write_video(
    path,
    pictures=40,
    *,
    codec="libx264",
    pixels="yuv420p",
    stamps=None,
    options=None,
    muxer=None,
    tags=None,
    prepare=None,
    restamp=None,
    sound=None,
    beeps=(),
    sound_length=None,
):
    """`stamps` count frames at RATE. `restamp` may change or drop (None) each packet."""
    if isinstance(pictures, int):
        pictures = [numbered(number) for number in range(pictures)]
    stamps = list(stamps or range(len(pictures)))
    with av.open(f"file:{path}", "w", container_options=muxer or {}) as container:
        stream = container.add_stream(codec, RATE, dict(options or {}))
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt, context.gop_size, context.bit_rate = pixels, 10, 0
        if codec not in ("libx264", "libvpx-vp9"):
            context.bit_rate = 2_000_000
        for name, value in (tags or {}).items():
            setattr(context, name, value)
        if prepare:
            prepare(stream)
        packets = []
        if sound:
            length = sound_length or (stamps[-1] + 1) / RATE
            packets += _sound_packets(container, sound, beeps, length)
        container.start_encoding()
        for number, packet in enumerate(_video_packets(stream, pictures, stamps)):
            if not restamp or restamp(number, packet) is not None:
                packets.append(packet)
        container.mux(sorted(packets, key=lambda packet: packet.time_base * packet.dts))
    return path


def _video_packets(stream, pictures, stamps):
    context = stream.codec_context
    for picture, stamp in zip(pictures, stamps, strict=True):
        layout = "rgb24" if picture.ndim == 3 else context.pix_fmt
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), layout).reformat(
            format=context.pix_fmt,
            dst_colorspace="itu709" if context.colorspace == 1 else "itu601",
            dst_color_range=context.color_range or None,
        )
        frame.pts, frame.time_base = stamp, Fraction(1, RATE)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _sound_packets(container, codec, beeps, length):
    stream = container.add_stream(codec, SAMPLE_RATE, layout="mono")
    time = np.arange(round(length * SAMPLE_RATE)) / SAMPLE_RATE
    is_on = sum(((time >= beep) & (time < beep + 0.05) for beep in beeps), np.zeros_like(time))
    wave = 0.5 * is_on * np.sin(2 * np.pi * 1000 * time)
    packets = []
    for start in range(0, len(wave), 960):
        chunk = wave[None, start : start + 960].astype(np.float32)
        frame = av.AudioFrame.from_ndarray(chunk, "fltp", "mono")
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, start, Fraction(1, SAMPLE_RATE)
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def read_video(path, layout="rgb24"):
    """The times and the pictures, as FFmpeg reads them."""
    with av.open(f"file:{path}") as container:
        frames = list(container.decode(video=0))
    exact = av.video.reformatter.Interpolation
    flags = exact.BILINEAR | exact.ACCURATE_RND | exact.FULL_CHR_H_INT
    pictures = [
        frame.to_ndarray(format=layout, dst_color_range="JPEG", interpolation=flags)
        for frame in frames
    ]
    return [frame.time for frame in frames], np.array(pictures)


def read_stills(path):
    """The pictures and the notes, as Cleanplate reads them."""
    with open_source(path) as source:
        return np.array([frame.picture.to_array() for frame in source.frames()]), source.notes


def beep_times(path):
    with av.open(f"file:{path}") as container:
        loud = np.concatenate(
            [
                frame.time + np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.2) / frame.sample_rate
                for frame in container.decode(audio=0)
            ]
        )
    return loud[np.diff(loud, prepend=-1) > 0.02].tolist()


def packet_places(path):
    """The position and the size of each video packet."""
    with av.open(f"file:{path}") as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def passing_square(count=20, width=WIDTH, height=HEIGHT):
    """A still scene, and the frames and masks of a red square that crosses it."""
    noise = np.random.default_rng(1).integers(60, 200, (8, 12, 3), np.uint8)
    scene = cv2.resize(noise, (width, height), interpolation=cv2.INTER_LINEAR)
    masks = np.zeros((count, height, width), bool)
    for index, mask in enumerate(masks):
        left = index * (width - 16) // count // 2 * 2
        mask[24:40, left : left + 16] = True
    return scene, np.where(masks[..., None], np.uint8([220, 30, 30]), scene), masks


def write_planes(path, frames, pixels, **tags):
    """Lossless video of the very values given: for each frame, its planes in FFmpeg's order."""
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("ffv1", RATE)
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt = frames[0][0].shape, pixels
        for name, value in tags.items():
            setattr(context, name, value)
        for number, planes in enumerate(frames):
            frame = av.VideoFrame(context.width, context.height, pixels)
            for memory, plane in zip(frame.planes, planes, strict=True):
                _view(memory, plane.dtype)[:] = plane
            for name, value in tags.items():
                setattr(frame, name, value)
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def read_planes(path):
    """The first frame of a deep video, and its planes."""
    with av.open(f"file:{path}") as container:
        frame = next(container.decode(video=0))
    return frame, [_view(plane, np.uint16).astype(int) for plane in frame.planes]


def _view(plane, dtype):
    return np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]
