//! TDMS files, written here segment by segment.

use crate::array_files::{Folder, assert_damage_is_survived, assert_format_contract};
use crate::instrument_files::{assert_reads, assert_refused, open, seeded, variable};
use patchframe::formats::{Dialect, Formats, OpenOptions, Silixa, Tdms};
use patchframe::ndarray::{Array1, Array2, s};
use patchframe::{ErrorKind, Metres, Seconds};
use proptest::prelude::*;

const START: &str = "2024-03-01T00:00:00.250Z";

#[derive(Clone, Copy)]
enum Property {
    Number(f64),
    Text(&'static str),
    /// [`START`]
    Start,
}

#[derive(Clone, Copy, Debug)]
struct Segment {
    big_endian: bool,
    interleaved: bool,
    /// The rows in a chunk.
    rows: usize,
    chunks: usize,
    /// The rows in a last, smaller chunk.
    rest: usize,
}

const PLAIN: Segment =
    Segment { big_endian: false, interleaved: false, rows: 4, chunks: 2, rest: 0 };

fn value(row: usize, channel: usize) -> i16 {
    (row * 10 + channel) as i16 - 300
}

/// Writes `/'Rig'/'0'` and so on, and says no more in each header than has changed.
struct Writer {
    channels: usize,
    bytes: Vec<u8>,
    big_endian: bool,
    rows: usize,
    chunk_rows: Option<usize>,
}

impl Writer {
    fn new(channels: usize) -> Self {
        Self { channels, bytes: Vec::new(), big_endian: false, rows: 0, chunk_rows: None }
    }

    fn number(&self, value: u128, width: usize) -> Vec<u8> {
        match self.big_endian {
            true => value.to_be_bytes()[16 - width..].to_vec(),
            false => value.to_le_bytes()[..width].to_vec(),
        }
    }

    fn text(&self, text: &str) -> Vec<u8> {
        [self.number(text.len() as u128, 4), text.into()].concat()
    }

    fn object(&self, path: &str, index: Vec<u8>, properties: &[(&str, Property)]) -> Vec<u8> {
        let mut bytes = [self.text(path), index, self.number(properties.len() as u128, 4)].concat();
        for (name, property) in properties {
            let (kind, value) = match property {
                Property::Number(number) => (0x0a, self.number(number.to_bits().into(), 8)),
                Property::Text(text) => (0x20, self.text(text)),
                Property::Start => (0x44, self.number(3_792_096_000 << 64 | 1 << 62, 16)),
            };
            bytes.extend([self.text(name), self.number(kind, 4), value].concat());
        }
        bytes
    }

    /// The file and every channel get `properties`.
    fn add(&mut self, segment: Segment, properties: &[(&str, Property)]) -> &mut Self {
        let Segment { big_endian, interleaved, rows, chunks, rest } = segment;
        self.big_endian = big_endian;
        let (first, same) =
            (self.chunk_rows.is_none(), self.chunk_rows.replace(rows) == Some(rows));
        let mut header = Vec::new();
        if !same || chunks > 1 {
            header.extend(self.number(self.channels as u128 + 1, 4));
            header.extend(self.object("/", vec![0xff; 4], properties));
            for channel in 0..self.channels {
                let index = [(20, 4), (2, 4), (1, 4), (rows as u128, 8)]
                    .map(|(n, width)| self.number(n, width));
                let index = if same { vec![0; 4] } else { index.concat() };
                header.extend(self.object(&format!("/'Rig'/'{channel}'"), index, properties));
            }
        }
        let mut samples = Vec::new();
        for len in std::iter::repeat_n(rows, chunks).chain([rest % rows]) {
            let chunk =
                Array2::from_shape_fn((len, self.channels), |(row, n)| value(self.rows + row, n));
            let ordered = if interleaved { chunk } else { chunk.reversed_axes() };
            samples.extend(ordered.iter().flat_map(|&value| self.number(value as u128, 2)));
            self.rows += len;
        }
        let flags =
            [(!header.is_empty(), 2), (first, 4), (true, 8), (interleaved, 32), (big_endian, 64)];
        let flags = flags.iter().map(|&(set, flag)| u8::from(set) * flag).sum();
        let lens =
            [header.len() + samples.len(), header.len()].map(|len| self.number(len as u128, 8));
        let lead_in = [b"TDSm".into(), vec![flags, 0, 0, 0], self.number(4713, 4), lens.concat()];
        self.bytes.extend([lead_in.concat(), header, samples].concat());
        self
    }

    fn expected(&self) -> Array2<i16> {
        Array2::from_shape_fn((self.rows, self.channels), |(row, channel)| value(row, channel))
    }
}

const SILIXA: &[(&str, Property)] = &[
    ("SamplingFrequency[Hz]", Property::Number(4.0)),
    ("SpatialResolution[m]", Property::Number(1.0)),
    ("Fibre Length Multiplier", Property::Number(2.0)),
    ("Start Distance (m)", Property::Number(-10.0)),
    ("GPSTimeStamp", Property::Start),
];

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_segments_read_as_written(
        channels in 1..5_usize,
        segments in prop::collection::vec((any::<[bool; 2]>(), 2..5_usize, 1..4_usize, 0..3_usize), 1..6),
    ) {
        let mut writer = Writer::new(channels);
        for ([big_endian, interleaved], rows, chunks, rest) in segments {
            writer.add(Segment { big_endian, interleaved, rows, chunks, rest }, SILIXA);
        }
        let (folder, expected) = (Folder::new(), writer.expected());
        let path = folder.write("run.tdms", &writer.bytes);
        for (channel, column) in expected.columns().into_iter().enumerate() {
            assert_reads(&path, variable(&format!("Rig/{channel}")), None, &column.to_owned().into_dyn());
        }
        assert_reads(&path, OpenOptions::new(), None, &expected.into_dyn());
    }
}

#[test]
fn silixa_is_sliced_in_seconds_and_metres() {
    let (folder, mut writer) = (Folder::new(), Writer::new(5));
    let path = folder.write("fibre.tdms", &writer.add(Segment { rest: 3, ..PLAIN }, SILIXA).bytes);
    let cell = Silixa::<i16>::open(&path).unwrap();
    assert_eq!(cell.info().unwrap().start_time(), Some(START.parse().unwrap()));
    let window = cell.slice(Seconds(0.5)..Seconds(2.5)).unwrap().slice(Metres(-6.0)..).unwrap();
    assert_eq!(window.load().unwrap(), writer.expected().slice(s![2..10, 2..]));
    assert_format_contract(Silixa::<i16>::default(), &path);
}

#[test]
fn a_waveform_has_a_rate_and_a_start() {
    let waveform = [
        ("wf_increment", Property::Number(0.001)),
        ("wf_start_offset", Property::Number(0.5)),
        ("wf_start_time", Property::Start),
        ("wf_xunit_string", Property::Text("Seconds")),
    ];
    let folder = Folder::new();
    let path = folder.write("wave.tdms", &Writer::new(1).add(PLAIN, &waveform).bytes);
    let cell = Tdms::<i16>::open(&path).unwrap();
    let info = cell.info().unwrap();
    assert_eq!(info.sample_rate(), Some(1000.try_into().unwrap()));
    assert_eq!(info.start_time().unwrap().to_string(), "2024-03-01T00:00:00.750Z");
    assert_eq!(info.attributes()["wf_start_time"], START);
    assert_format_contract(Tdms::<i16>::default(), &path);
}

#[test]
fn a_clock_that_changes_between_segments_is_not_given_to_them_all() {
    let folder = Folder::new();
    let clock = |step, offset| {
        let (step, offset) = (Property::Number(step), Property::Number(offset));
        [("wf_increment", step), ("wf_start_offset", offset), ("wf_start_time", Property::Start)]
    };
    for (later, has_rate, has_start) in [
        (clock(0.5, 0.0), true, true),
        (clock(0.5, 4.0), true, false),
        (clock(2.0, 0.0), false, false),
    ] {
        let mut writer = Writer::new(1);
        writer.add(PLAIN, &clock(0.5, 0.0)).add(PLAIN, &later);
        let cell = Tdms::<i16>::open(folder.write("wave.tdms", &writer.bytes)).unwrap();
        let info = cell.info().unwrap();
        let found = (info.sample_rate().is_some(), info.start_time().is_some());
        assert_eq!((found, info.warnings().is_empty()), ((has_rate, has_start), has_start));
    }
}

#[test]
fn samples_that_cannot_be_placed_are_refused() {
    let (folder, mut writer) = (Folder::new(), Writer::new(2));
    let bytes = &writer.add(PLAIN, &[]).bytes;
    let path = b"/'Rig'/'0'";
    let index = bytes.windows(path.len()).position(|it| it == path).unwrap() + path.len();
    for (at, byte, kind, cause) in [
        (index + 4, 0x0b, ErrorKind::Unsupported, "extended floats"),
        (index + 8, 2, ErrorKind::Format, "2 dimensions"),
        // Only the first object, which is the file itself, is listed.
        (28, 1, ErrorKind::Format, "do not suit 0 channels"),
    ] {
        let path = folder.write("odd.tdms", [&bytes[..at], &[byte], &bytes[at + 1..]].concat());
        assert_refused(&path, variable("Rig/1"), kind, cause);
    }
}

#[test]
fn a_writer_that_stopped_inside_a_header_leaves_the_segments_before_it() {
    let (folder, mut writer) = (Folder::new(), Writer::new(2));
    let (first, expected) = (writer.add(PLAIN, SILIXA).bytes.len(), writer.expected());
    let mut bytes = writer.add(PLAIN, SILIXA).bytes[..first + 28 + 9].to_vec();
    bytes[first + 12..first + 20].fill(0xff);
    let cell = open(&folder.write("open.tdms", &bytes), OpenOptions::new()).unwrap();
    assert_eq!(cell.load().unwrap(), expected.into());
    assert!(cell.info().unwrap().warnings()[0].to_string().contains("last 9 bytes"));
}

#[test]
fn channels_are_listed_and_one_must_be_chosen() {
    let folder = Folder::new();
    let path = folder.write("two.tdms", &Writer::new(2).add(PLAIN, &[]).bytes);
    assert_eq!(Formats::new().variables(&path).unwrap(), ["/'Rig'/'0'", "/'Rig'/'1'"]);
    let second = Array1::from_shape_fn(8, |row| value(row, 1));
    assert_reads(&path, variable("/'Rig'/'1'"), None, &second.into_dyn());
    assert_refused(&path, OpenOptions::new(), ErrorKind::InvalidArgument, "2 arrays");
    assert_refused(&path, variable("Rig/2"), ErrorKind::InvalidArgument, "no array \"Rig/2\"");
    let silixa = OpenOptions::new().dialect(Dialect::Silixa);
    assert_refused(&path, silixa, ErrorKind::Format, "SamplingFrequency");
}

#[test]
fn a_file_cut_anywhere_gives_the_samples_before_the_cut() {
    let (folder, mut writer) = (Folder::new(), Writer::new(2));
    let mut ends = vec![writer.add(PLAIN, SILIXA).bytes.len()];
    ends.push(writer.add(Segment { rest: 3, chunks: 1, ..PLAIN }, &[]).bytes.len());
    writer.add(Segment { interleaved: true, rows: 3, ..PLAIN }, &[]);
    let (bytes, expected) = (&writer.bytes, writer.expected());
    // No sample's value occurs twice, nor in a header.
    let end_of = |value: &i16| {
        let samples = bytes.windows(2).enumerate().skip(ends[0] - 32);
        samples.filter(|it| it.1 == value.to_le_bytes()).map(|it| it.0 + 2).next().unwrap()
    };
    for len in ends[0] - 32..bytes.len() {
        let path = folder.write("cut.tdms", &bytes[..len]);
        let held =
            |channel| expected.column(channel).iter().take_while(|it| end_of(it) <= len).count();
        let first = open(&path, variable("Rig/0")).unwrap();
        assert_eq!(
            first.load().unwrap(),
            expected.slice(s![..held(0), 0]).to_owned().into(),
            "{len}"
        );
        let both = open(&path, OpenOptions::new()).unwrap();
        assert_eq!(
            both.load().unwrap(),
            expected.slice(s![..held(1), ..]).to_owned().into(),
            "{len}"
        );
        assert_eq!(both.info().unwrap().warnings().is_empty(), ends.contains(&len), "{len}");
    }
    assert_refused(
        &folder.write("cut.tdms", &bytes[..50]),
        OpenOptions::new(),
        ErrorKind::Format,
        "cut short",
    );
}

#[test]
fn a_damaged_length_is_not_taken_for_a_cut() {
    let (folder, mut writer, one) = (Folder::new(), Writer::new(2), Segment { chunks: 1, ..PLAIN });
    let mut bytes = writer.add(one, SILIXA).add(one, &[]).bytes.clone();
    bytes[14] = 1;
    assert_refused(
        &folder.write("a.tdms", bytes),
        OpenOptions::new(),
        ErrorKind::Format,
        "damaged",
    );
}

#[test]
fn a_file_that_was_never_closed_gives_its_whole_chunks() {
    let (folder, mut writer) = (Folder::new(), Writer::new(2));
    let mut bytes = writer.add(PLAIN, SILIXA).bytes.clone();
    bytes.truncate(bytes.len() - 4);
    bytes[12..20].fill(0xff);
    let cell = open(&folder.write("open.tdms", &bytes), OpenOptions::new()).unwrap();
    assert_eq!(cell.load().unwrap(), writer.expected().slice(s![..4, ..]).to_owned().into());
    assert!(cell.info().unwrap().warnings()[0].to_string().contains("last 12 bytes"));
}

#[test]
fn damage_anywhere_is_survived() {
    let mut writer = Writer::new(2);
    writer
        .add(Segment { rest: 1, ..PLAIN }, SILIXA)
        .add(Segment { interleaved: true, rows: 3, ..PLAIN }, &[]);
    assert_damage_is_survived("damaged.tdms", &writer.bytes, (0..writer.bytes.len()).step_by(3));
}

#[cfg(target_os = "linux")]
#[test]
fn many_equal_segments_read_the_same_with_no_room_for_their_index() -> patchframe::Result {
    crate::support::alone("-c 0", || {
        let (folder, mut writer) = (Folder::new(), Writer::new(3));
        for number in 0..100 {
            let (interleaved, rows) = (number >= 50, 3 + number / 20 % 2);
            writer.add(Segment { interleaved, rows, chunks: 1, ..PLAIN }, SILIXA);
        }
        let (path, expected) = (folder.write("run.tdms", &writer.bytes), writer.expected());
        assert_reads(&path, OpenOptions::new(), None, &expected.clone().into_dyn());
        crate::indexes::assert_reads_with_no_room(&path, &expected.into_dyn())
    })
}

#[test]
fn linear_scales_are_a_scale_and_an_offset_and_others_are_marked() {
    use Property::{Number, Text};
    let folder = Folder::new();
    let info = |segments: &[&[(&str, Property)]]| {
        let mut writer = Writer::new(1);
        segments.iter().for_each(|properties| _ = writer.add(PLAIN, properties));
        let cell = Tdms::<i16>::open(folder.write("scaled.tdms", &writer.bytes)).unwrap();
        cell.info().unwrap().clone()
    };
    let volts = [
        ("unit_string", Text("V")),
        ("NI_Scale[0]_Scale_Type", Text("Linear")),
        ("NI_Scale[0]_Linear_Slope", Number(0.5)),
        ("NI_Scale[0]_Linear_Y_Intercept", Number(3.0)),
    ];
    let then = |square| {
        let polynomial = [
            ("NI_Scale[1]_Scale_Type", Text("Polynomial")),
            ("NI_Scale[1]_Polynomial_Input_Source", Number(0.0)),
            ("NI_Scale[1]_Polynomial_Coefficients_Size", Number(3.0)),
            ("NI_Scale[1]_Polynomial_Coefficients[0]", Number(1.0)),
            ("NI_Scale[1]_Polynomial_Coefficients[1]", Number(10.0)),
            ("NI_Scale[1]_Polynomial_Coefficients[2]", Number(square)),
        ];
        [&volts[..], &polynomial].concat()
    };
    let applied = [&volts[..], &[("NI_Scaling_Status", Text("scaled"))]].concat();
    for (properties, scale) in
        [(&volts[..], (0.5, 3.0)), (&then(0.0), (5.0, 31.0)), (&applied, (1.0, 0.0))]
    {
        let info = info(&[properties]);
        assert_eq!(
            (info.scale_and_offset(0), info.unit(), info.warnings()),
            (scale, Some("V"), &[][..])
        );
    }
    let curved = info(&[&then(0.25)]);
    let path = folder.write("curved.tdms", &Writer::new(1).add(PLAIN, &then(0.25)).bytes);
    let scaled = patchframe::transform::Steps::scaled(&Tdms::<i16>::open(path).unwrap());
    let scaled = scaled.and_then(|cell| cell.load());
    crate::support::fails(scaled, ErrorKind::Unsupported, &["curved.tdms", "unsupported_scale"]);
    let changed = info(&[&volts, &[("NI_Scale[0]_Linear_Slope", Number(2.0))]]);
    for (info, words) in [(curved, "is not linear"), (changed, "changes between segments")] {
        assert!(info.attributes().contains_key("unsupported_scale") && info.unit().is_none());
        assert!(info.warnings()[0].to_string().contains(words), "{:?}", info.warnings());
    }
}
