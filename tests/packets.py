"""XMP as editors and phones write it."""

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "pano": "http://ns.google.com/photos/1.0/panorama/",
}


def packet(descriptions):
    declared = " ".join(
        f'xmlns:{name}="{address}"' for name, address in NAMESPACES.items() if f"{name}:" in descriptions
    )
    return f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declared}>{descriptions}</rdf:RDF></x:xmpmeta>\0'.encode()


GAIN_MAP = packet('<rdf:Description hdrgm:Version="1.0" dc:rights="mine"/>')
