//! Well-known formats that we do not read, so that an error can name them.

use super::has_suffix;
use crate::error::{Error, error};
use std::path::Path;

/// Each format's name, and the bytes that its files have at some offset.
const SIGNATURES: &[(&str, usize, &[u8])] = &[
    ("7-Zip", 0, b"7z\xbc\xaf\x27\x1c"),
    ("raw AAC (ADTS)", 0, b"\xff\xf1"),
    ("AMR", 0, b"#!AMR"),
    ("AVI", 8, b"AVI LIST"),
    ("AVIF", 4, b"ftypavif"),
    ("Avro", 0, b"Obj\x01"),
    ("BUFR", 0, b"BUFR"),
    ("Core Audio (CAF)", 0, b"caff\0\x01"),
    ("CZI", 0, b"ZISRAWFILE"),
    ("DICOM", 128, b"DICM"),
    ("Erdas Imagine", 0, b"EHFA_HEADER_TAG"),
    ("Excel 97 or another OLE", 0, b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    ("FITS", 0, b"SIMPLE  = "),
    ("GIF", 0, b"GIF87a"),
    ("GIF", 0, b"GIF89a"),
    ("GRIB", 0, b"GRIB"),
    ("HDF4", 0, b"\x0e\x03\x13\x01"),
    ("HEIF", 4, b"ftyphei"),
    ("HEIF", 4, b"ftypmif1"),
    ("JPEG XL", 0, b"\0\0\0\x0cJXL "),
    ("JPEG XL", 0, b"\xff\x0a"),
    ("LAS", 0, b"LASF"),
    ("MATLAB 5", 0, b"MATLAB 5.0 MAT-file"),
    ("Matroska or WebM", 0, b"\x1a\x45\xdf\xa3"),
    ("Monkey's Audio", 0, b"MAC \x96"),
    ("MRC", 208, b"MAP \x44"),
    ("ND2", 0, b"\xda\xce\xbe\x0a"),
    ("NIfTI", 344, b"n+1\0"),
    ("NIfTI", 4, b"n+2\0"),
    ("NITF", 0, b"NITF0"),
    ("NRRD", 0, b"NRRD000"),
    ("OpenEXR", 0, b"\x76\x2f\x31\x01"),
    ("PDF", 0, b"%PDF-"),
    ("Photoshop", 0, b"8BPS\0"),
    ("RAR", 0, b"Rar!\x1a\x07"),
    ("SEG-2", 0, b"\x55\x3a\x01\0"),
    ("Sun AU", 0, b".snd\0"),
    ("Wave64", 0, b"riff\x2e\x91\xcf\x11"),
    ("WavPack", 0, b"wvpk"),
    ("Windows Media", 0, b"\x30\x26\xb2\x75\x8e\x66\xcf\x11"),
];

/// Formats whose first bytes say too little.
const SUFFIXES: &[(&str, &[&str])] = &[
    ("BMP", &["bmp"]),
    ("EDF", &["edf", "bdf"]),
    ("GDAL virtual raster", &["vrt"]),
    ("LMDB", &["mdb", "lmdb"]),
    ("Netpbm", &["pbm", "pgm", "ppm", "pnm"]),
    ("NIfTI", &["nii.gz"]),
    ("Python pickle", &["pkl", "pickle"]),
    ("PyTorch", &["pt", "pth"]),
    ("safetensors", &["safetensors"]),
    ("TFRecord", &["tfrecord", "tfrecords"]),
];

pub fn by_signature(head: &[u8]) -> Option<Error> {
    let has = |at: usize, bytes| head.get(at..).is_some_and(|rest| rest.starts_with(bytes));
    SIGNATURES.iter().find(|(_, at, bytes)| has(*at, bytes)).map(|found| refusal(found.0))
}

pub fn by_suffix(path: &Path) -> Option<Error> {
    SUFFIXES.iter().find(|(_, suffixes)| has_suffix(path, suffixes)).map(|found| refusal(found.0))
}

fn refusal(name: &str) -> Error {
    error!(Unsupported, "the file is in the {name} format, which patchframe does not read")
}
