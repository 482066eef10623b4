"""A new XMP packet with a few known fields of a photo's own, which may also hold paths and copies of the picture."""

from collections.abc import Iterable, Mapping
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
}
CARRIED = {
    "dc": "creator rights title description subject",
    "xmp": "CreateDate Rating Label",
    "xmpRights": "Marked UsageTerms WebStatement",
    "photoshop": "Credit Headline DateCreated",
    "aux": "Lens",
    "exif": "DateTimeOriginal ExposureTime FNumber FocalLength ISOSpeedRatings",
    "exifEX": "LensModel",
    "tiff": "Make Model",
    "Iptc4xmpCore": "AltTextAccessibility",
    # Whether the picture was generated.
    "Iptc4xmpExt": "DigitalSourceType",
    # Without these, a 360 photo is shown flat.
    "GPano": "ProjectionType UsePanoramaViewer FullPanoWidthPixels FullPanoHeightPixels CroppedAreaLeftPixels "
    "CroppedAreaTopPixels CroppedAreaImageWidthPixels CroppedAreaImageHeightPixels",
}
LOCATION = {
    "exif": "GPSLatitude GPSLongitude GPSAltitude GPSAltitudeRef",
    "photoshop": "City State Country",
    "Iptc4xmpCore": "Location CountryCode",
}
LISTS = ("Alt", "Bag", "Seq")
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def carried_xmp(packet: bytes | None, keep_location: bool) -> bytes | None:
    """None if it has none of the fields, or is malformed."""
    try:
        root = ElementTree.fromstring((packet or b"").strip(b"\0 \t\r\n"))
    except ElementTree.ParseError, ValueError, LookupError:
        return None
    # Deeper descriptions are of other pictures, such as the ingredients of a composite.
    holders = root.iter(_qualified("rdf:RDF"))
    descriptions = [each for holder in holders for each in holder.findall("rdf:Description", NAMESPACES)]
    names = [*_names(CARRIED), *(_names(LOCATION) if keep_location else ())]
    values = {name: value for name in names for each in descriptions if (value := _value(each, name))}
    if not values:
        return None
    prefixes = sorted({"rdf", *(name.partition(":")[0] for name in values)})
    declarations = " ".join(f'xmlns:{prefix}="{NAMESPACES[prefix]}"' for prefix in prefixes)
    fields = "".join(f"<{name}>{value}</{name}>" for name, value in values.items())
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF {declarations}><rdf:Description rdf:about="">{fields}</rdf:Description></rdf:RDF>'
        '</x:xmpmeta><?xpacket end="w"?>'
    ).encode()


def _names(fields: Mapping[str, str]) -> Iterable[str]:
    return (f"{prefix}:{name}" for prefix, names in fields.items() for name in names.split())


def _qualified(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _value(description: ElementTree.Element, name: str) -> str:
    """As XML: a field's text, or its list of texts. Whatever else it holds is left out."""
    field = description.find(name, NAMESPACES)
    if field is None:
        return escape(description.get(_qualified(name), ""))
    for kind in LISTS:
        if items := field.findall(f"rdf:{kind}/rdf:li", NAMESPACES):
            return f"<rdf:{kind}>{''.join(map(_item, items))}</rdf:{kind}>"
    return escape((field.text or field.get(_qualified("rdf:resource"), "")).strip())


def _item(item: ElementTree.Element) -> str:
    language = f" xml:lang={quoteattr(item.attrib[LANGUAGE])}" if LANGUAGE in item.attrib else ""
    return f"<rdf:li{language}>{escape(item.text or '')}</rdf:li>"
