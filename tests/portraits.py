"""Phones' portraits, with a depth map inside."""

import io
import math
import re
import struct
from base64 import b64encode
from pathlib import Path

from PIL import Image

HEIC = Path(__file__).parent / "data" / "files" / "portrait.heic"
PACKET = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:D="http://ns.google.com/photos/1.0/depthmap/" {}>{}</rdf:Description></rdf:RDF></x:xmpmeta>'
)


def encoded(pixels, form, **options):
    Image.fromarray(pixels).save(content := io.BytesIO(), form, **options)
    return content.getvalue()


def write_gdepth(path, photo, levels, orientation=1, **fields):
    """The fields are elements of the main packet. The map is an attribute of the extended one, in shuffled parts."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    main = PACKET.format("", "".join(f"<D:{name}>{value}</D:{name}>" for name, value in fields.items()))
    extended = PACKET.format(f'D:Data="{b64encode(encoded(levels, "PNG")).decode()}"', "").encode()
    name = b"http://ns.adobe.com/xmp/extension/\0" + b"A" * 32
    parts = [
        name + struct.pack(">II", len(extended), at) + extended[at : at + 200] for at in range(0, len(extended), 200)
    ]
    segments = b"".join(b"\xff\xe1" + struct.pack(">H", len(part) + 2) + part for part in parts[::-1])
    jpeg = encoded(photo, "JPEG", exif=exif, xmp=main.encode())
    path.write_bytes(jpeg[:2] + segments + jpeg[2:])
    return path


def _extended(content, boxes, extra):
    """With bytes added to the end of the last of these nested boxes, and the images' offsets moved to match."""
    starts = [content.index(name) - 4 for name in boxes]
    end = starts[-1] + int.from_bytes(content[starts[-1] :][:4])
    offsets = [content.index(b"iloc") + place for place in (16, 34)]
    content = bytearray(content[:end] + extra + content[end:])
    for place in (*starts, *offsets):
        content[place : place + 4] = (int.from_bytes(content[place : place + 4]) + len(extra)).to_bytes(4)
    return bytes(content)


def write_heic(path, disparities=None, turned=False):
    """disparities: the least and the greatest, in 1 / metres, stated as an iPhone does. turned: by a quarter."""
    content = HEIC.read_bytes()
    if disparities:
        bits = "0011" + "010" + "1"
        for fraction, exponent in map(math.frexp, disparities):
            bits += f"0{exponent + 30:07b}01111{round((2 * fraction - 1) * 65536):016b}"
        payload = int(bits.ljust(128, "0"), 2).to_bytes(16)
        unit = bytes([39 << 1, 1, 177, len(payload)]) + payload
        message = struct.pack(">II", len(unit) + 4, len(unit)) + unit
        content = _extended(content, (b"meta", b"iprp", b"ipco", b"auxC"), message)
    if turned:
        content = _extended(content, (b"meta", b"iprp", b"ipco"), b"\0\0\0\x09irot\x01")
        content = _extended(content, (b"meta", b"iprp", b"ipma"), b"\x88\x88")
        lists = rb"\0\x01\x04(....)\0\x02\x04(....)\x88\x88"
        content = re.sub(lists, lambda each: b"\0\1\5%s\x88\0\2\5%s\x88" % each.groups(), content, count=1)
    path.write_bytes(content)
    return path
