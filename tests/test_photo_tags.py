"""What a blurred photo says about itself, what it must not, and the light that it must keep."""

from pathlib import Path
from xml.etree import ElementTree

import commands
import numpy as np
import OpenEXR
import pytest
import tifffile
from packets import GAIN_MAP, NAMESPACES, packet
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from standins import scene

from depth_boost import save_depth
from depth_boost.files.photos.images import read_image
from depth_boost.files.photos.xmp import carried_xmp

command = commands.command
PHOTO, DEPTH = scene(0, 60, 80)
SECRET = "SECRET"
XMP = packet(
    f'<rdf:Description crs:RawFileName="{SECRET}" GImage:Data="{SECRET}" pano:ProjectionType="equirectangular">'
    f"<xmp:Thumbnails><rdf:Alt><rdf:li>{SECRET}</rdf:li></rdf:Alt></xmp:Thumbnails>"
    '<dc:title><rdf:Alt><rdf:li xml:lang="fr">Zoë &amp; &lt;moi&gt;</rdf:li></rdf:Alt></dc:title>'
    f'<dc:creator crs:Path="{SECRET}"><rdf:Seq><rdf:li>Zoë<crs:Path>{SECRET}</crs:Path></rdf:li></rdf:Seq></dc:creator>'
    f'<crs:Look><rdf:Description dc:rights="{SECRET}"/></crs:Look></rdf:Description>'
    '<rdf:Description exif:GPSLatitude="48,48N"/>'
)


@pytest.fixture
def defocus(command):
    save_depth(DEPTH, "d.png")
    return lambda *arguments: command("defocus", "--depth", "d.png", *arguments)


@pytest.mark.parametrize("name", ["b.jpg", "b.png", "b.tif"])
def test_only_known_fields_are_carried_and_the_place_only_on_request(defocus, name):
    known = {Base.Copyright: "CC0", Base.Artist: "Me", Base.ImageDescription: "A caption", Base.Model: "E-M5"}
    camera = {Base.LensModel: "45mm", Base.ISOSpeedRatings: 200, Base.DateTimeOriginal: "2020:01:02 03:04:05"}
    hidden = {
        Base.MakerNote: SECRET.encode(),
        Base.BodySerialNumber: SECRET,
        Base.LensSerialNumber: SECRET,
        0xFFF0: SECRET,
    }
    exif = Image.Exif()
    exif.update({**known, Base.DocumentName: SECRET, IFD.Exif: camera | hidden, IFD.GPSInfo: {GPS.GPSLatitudeRef: "N"}})
    Image.fromarray(PHOTO).save("a.jpg", exif=exif.tobytes(), xmp=XMP)
    for path, options in ((name, ()), (f"placed_{name}", ("--keep-location",))):
        assert defocus("a.jpg", "-o", path, *options)[0] == 0 and SECRET.encode() not in Path(path).read_bytes()
        tags = read_image(Path(path)).tags
        assert known.items() <= tags.exif.items() and tags.exif[IFD.Exif] == camera
        assert (IFD.GPSInfo in tags.exif) == (b"48,48N" in Path(path).read_bytes()) == bool(options)
        fields = ElementTree.fromstring(tags.xmp)
        texts = [
            fields.findtext(f".//{each}", None, NAMESPACES) for each in ("dc:title//rdf:li", "pano:ProjectionType")
        ]
        assert texts == ["Zoë & <moi>", "equirectangular"]


@pytest.mark.parametrize("xmp", [None, b"", b"<a", b"\xff\xfe", b'<?xml version="1.0" encoding="none"?><a/>', b"<a/>"])
def test_malformed_xmp_is_left_out(xmp):
    assert carried_xmp(xmp, True) is None


def test_a_lost_gain_map_is_mentioned_and_no_longer_claimed(defocus):
    Image.fromarray(PHOTO).save("hdr.jpg", xmp=GAIN_MAP)
    assert "The result is SDR" in defocus("hdr.jpg", "-o", "b.jpg")[1]
    assert b"mine" in Path("b.jpg").read_bytes() and b"hdr-gain-map" not in Path("b.jpg").read_bytes()
    assert "SDR" not in defocus("b.jpg", "-o", "c.jpg")[1]


@pytest.mark.parametrize("side", [4, 20], ids=["a spark", "a sky"])
def test_light_where_alpha_is_0_is_kept_and_blurred(defocus, side):
    plate = np.full((60, 80, 4), (0.2, 0.3, 0.1, 0.5), np.float32)
    plate[:, :40] = 0
    plate[10 : 10 + side, 10 : 10 + side, :3] = 3
    OpenEXR.File({}, {"RGBA": plate}).write("a.exr")
    tifffile.imwrite("a.tif", plate, photometric="rgb", extrasamples=["assocalpha"])
    for name, read in (
        ("a.exr", lambda path: OpenEXR.File(path).channels()["RGBA"].pixels),
        ("a.tif", tifffile.imread),
    ):
        assert defocus(name, "--blur", 0, "-o", f"same_{name}")[0] == 0 and np.array_equal(read(f"same_{name}"), plate)
    save_depth(np.zeros((60, 80), np.float32), "flat.png")
    defocus("a.exr", "--depth", "flat.png", "--focus", 1, "--blur", 5, "-o", "b.exr")
    blurred = OpenEXR.File("b.exr").channels()["RGBA"].pixels
    assert blurred.sum((0, 1)) == pytest.approx(plate.sum((0, 1)), rel=0.01)
    assert blurred[8, 12, 0] > 0.1 and blurred[8, 12, 3] < 1e-4 and 0.1 < blurred[55, 40, 3] < 0.4
    assert "keeps only one of the two" in defocus("a.exr", "-o", "b.png")[1]
