"""Writes tiny files of the formats that tests/data lacks: `seeds.py FOLDER`. It needs no package."""

import io
import json
import sqlite3
import struct
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"
SAMPLES = range(-20, 20)
WKT = (
    'PROJCS["a",GEOGCS["b",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["Degree",0.0174532925199433]],PROJECTION["Sinusoidal"],PARAMETER["False_Easting",0],'
    'PARAMETER["False_Northing",0],PARAMETER["Central_Meridian",0],UNIT["Meter",1]]'
)
SYSTEMS = [
    "urn:ogc:def:crs:EPSG::32632",
    "+proj=cea +lat_ts=30 +ellps=GRS80 +towgs84=1,2,3 +units=m",
    "+proj=moll +lon_0=10 +R=6371228",
    "2048=4326 3075=11 3078=29.5 3079=45.5 3080=-96 3081=23 3082=0 3076=9003",
    "2057=6378137 2059=298.25 2062=1,2,3 3074=16032 3077=1",
    WKT,
]


def zipped(members: dict[str, bytes], compression: int = zipfile.ZIP_STORED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return out.getvalue()


def tarred(members: dict[str, bytes], dialect: int) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=dialect) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        link = tarfile.TarInfo("link.webp")
        link.type, link.linkname = tarfile.SYMTYPE, next(iter(members))
        archive.addfile(link)
        end = out.tell()
    return out.getvalue()[: end + 1024]


def workbook() -> dict[str, bytes]:
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    related = '<Relationships><Relationship Id="r1" Type="' + kinds + '/{}" Target="{}"/></Relationships>'
    parts = {
        "_rels/.rels": related.format("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": related.format("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><workbookPr date1904="0"/>'
        '<sheets><sheet name="a" sheetId="1" r:id="r1"/></sheets></workbook>',
        "xl/sharedStrings.xml": "<sst><si><t>id</t></si><si><t>day</t></si><si><t>flag</t></si></sst>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
        "xl/worksheets/sheet1.xml": '<worksheet><dimension ref="A1:C3"/><sheetData><row r="1">'
        '<c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c r="C1" t="s"><v>2</v></c></row><row r="2">'
        '<c r="A2" t="inlineStr"><is><t>a</t></is></c><c r="B2" s="1"><v>45000</v></c><c r="C2" t="b"><v>1</v></c>'
        '</row><row r="3"><c r="A3"><f>1+1</f><v>2.5</v></c><c r="C3" t="e"><v>#N/A</v></c></row></sheetData>'
        "</worksheet>",
    }
    return {name: text.encode() for name, text in parts.items()}


def tdms() -> bytes:
    def text(own: str) -> bytes:
        return struct.pack("<I", len(own)) + own.encode()

    index = struct.pack("<IIIQ", 20, 2, 1, len(SAMPLES))
    step = struct.pack("<I", 1) + text("wf_increment") + struct.pack("<Id", 10, 0.5)
    described = struct.pack("<I", 2) + b"".join(text(f"/'g'/'{name}'") + index + step for name in "ab")
    values = struct.pack(f"<{len(SAMPLES)}h", *SAMPLES) * 2
    segments = [(0b1110, described), (0b1000, b"")]
    return b"".join(
        b"TDSm" + struct.pack("<IIQQ", has, 4713, len(own) + len(values), len(own)) + own + values
        for has, own in segments
    )


def miniseed() -> bytes:
    def record(second: int) -> bytes:
        start = struct.pack(">HHBBBxH", 2024, 60, 10, 0, second, 0)
        rest = struct.pack(">Hhh4BiHH", len(SAMPLES), 20, 1, 0, 0, 0, 1, 0, 64, 48)
        head = b"000001D STA  00BHZXX" + start + rest + struct.pack(">HHBBBx", 1000, 0, 3, 1, 8)
        return (head.ljust(64, b"\0") + struct.pack(f">{len(SAMPLES)}i", *SAMPLES)).ljust(256, b"\0")

    return record(0) + record(2) + record(9)


def png() -> bytes:
    head = struct.pack(">IIBBBBB", 2, 2, 8, 0, 0, 0, 0)
    chunks = [b"IHDR" + head, b"IDAT" + zlib.compress(b"\0\1\2\1\3\4"), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks
    )


def jpeg() -> bytes:
    """One grey block. Each of its two tables has a single code."""
    table = b"\1" + bytes(16)
    segments = [
        (0xDB, b"\0" + b"\1" * 64),
        (0xC0, struct.pack(">BHHBBBB", 8, 8, 8, 1, 1, 0x11, 0)),
        (0xC4, b"\x00" + table + b"\x10" + table),
        (0xDA, b"\1\1\0\0\x3f\0"),
    ]
    head = b"".join(struct.pack(">BBH", 0xFF, mark, len(own) + 2) + own for mark, own in segments)
    return b"\xff\xd8" + head + b"\x3f\xff\xd9"


def shapefile() -> dict[str, bytes]:
    ring = struct.pack("<8d", 0, 0, 0, 1, 1, 1, 0, 0)
    polygon = struct.pack("<i4d3i", 5, 0, 0, 1, 1, 1, 4, 0) + ring

    def whole(body: bytes) -> bytes:
        return struct.pack(">i20xi", 9994, 50 + len(body) // 2) + struct.pack("<2i64x", 1000, 5) + body

    cells = [(b"C", b"owl "), (b"N", b" 1.5"), (b"L", b"T"), (b"D", b"20240229")]
    fields = b"".join(struct.pack("11sc4xB15x", kind, kind, len(cell)) for kind, cell in cells) + b"\r"
    record = b" " + b"".join(cell for _, cell in cells)
    return {
        "shp": whole(struct.pack(">2i", 1, len(polygon) // 2) + polygon),
        "shx": whole(struct.pack(">2i", 50, len(polygon) // 2)),
        "dbf": struct.pack("<B3xIHH20x", 3, 1, 32 + len(fields), len(record)) + fields + record,
        "prj": WKT.encode(),
        "cpg": b"1252",
    }


def geopackage(path: Path) -> None:
    """In small pages, so that a table has several and a row overflows."""
    path.unlink(missing_ok=True)
    package = sqlite3.connect(path)
    package.executescript("""
        PRAGMA page_size = 512;
        CREATE TABLE gpkg_spatial_ref_sys (srs_id INTEGER PRIMARY KEY, organization, organization_coordsys_id);
        INSERT INTO gpkg_spatial_ref_sys VALUES (4326, 'EPSG', 4326);
        CREATE TABLE gpkg_geometry_columns (table_name, column_name, srs_id);
        INSERT INTO gpkg_geometry_columns VALUES ('paths', 'shape', 4326);
        CREATE TABLE paths (fid INTEGER PRIMARY KEY, shape BLOB, width REAL, note TEXT);
    """)
    shape = b"GP\0\1" + struct.pack("<iBIIBII4d", 4326, 1, 5, 1, 1, 2, 2, 9, 48, 10, 49)
    package.executemany("INSERT INTO paths VALUES (NULL, ?, 1.5, ?)", [(shape, "a" * n) for n in (1, 300, 600)])
    package.commit()
    package.close()


def main(folder: Path) -> None:
    picture, sound = (DATA / "images/alpha.webp").read_bytes(), (DATA / "arrays/short.sph").read_bytes()
    members = {"a/b.webp": picture, "long" * 30 + ".sph": sound}
    line = {"type": "LineString", "coordinates": [[9, 48], [10, 49]]}
    files = {
        "stored.zip": zipped(members),
        "deflated.zip": zipped(members, zipfile.ZIP_DEFLATED),
        "nested.zip": zipped({"inner.zip": zipped(members)}),
        "gnu.tar": tarred(members, tarfile.GNU_FORMAT),
        "pax.tar": tarred(members, tarfile.PAX_FORMAT),
        "stored.xlsx": zipped(workbook()),
        "two.tdms": tdms(),
        "gap.mseed": miniseed(),
        "grey.png": png(),
        "grey.jpg": jpeg(),
        "line.geojson": json.dumps({"type": "Feature", "geometry": line, "properties": {"a": 1}}).encode(),
        **{f"polygon.{suffix}": content for suffix, content in shapefile().items()},
        **{f"system-{number}.prj": text.encode() for number, text in enumerate(SYSTEMS)},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    geopackage(folder / "paths.gpkg")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
