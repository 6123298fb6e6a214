use super::*;
use crate::support::seeded;
use patchframe::formats::{Png, Wav, Zarr, write_png, write_wav};
use patchframe::ndarray::array;
use patchframe::store::{Csv, Discover, ZarrStore};
use patchframe::testing::assert_source_contract;
use patchframe::tiles::Scan;
use proptest::prelude::*;

fn grids() -> Members {
    let long = format!("{}/é.npy", "deep/".repeat(40).trim_end_matches('/'));
    let names = ["b/1.npy".to_owned(), "./a.npy".into(), long];
    names.into_iter().enumerate().map(|(at, name)| (name, npy(at))).collect()
}

#[test]
fn members_meet_the_source_contract() -> Result {
    let folder = tempfile::tempdir()?;
    for (name, bytes) in archives(&grids()) {
        let archive = folder.path().join(name);
        fs::write(&archive, bytes)?;
        for (at, (name, _)) in grids().iter().enumerate() {
            let member = Grids::open(archive.join(name))?;
            assert_eq!(member.load()?, grid(at));
            assert_eq!(member.slice(X(5)..X(9))?.load()?, grid(at).slice(s![.., 5..9]));
        }
        assert_source_contract(Grids::default(), [archive.join("b/1.npy")]);
        fails(
            Grids::open(archive.join("c.npy")),
            ErrorKind::Io,
            &[name, "c.npy", "nothing of that name"],
        );
        fails(Formats::new().open(&archive), ErrorKind::InvalidArgument, &[name, "is an archive"]);
    }
    Ok(())
}

#[test]
fn other_formats_tables_and_archives_are_read_inside_one() -> Result {
    let (folder, mut wav, mut png) = (tempfile::tempdir()?, Vec::new(), Vec::new());
    let sound =
        patchframe::formats::Audio::from_array_with_rate(array![[0.0, 0.25, 0.5]], 8000, Seconds)?;
    write_wav(&mut wav, &sound.erase())?;
    write_png(&mut png, &array![[1_u8, 2]].into())?;
    let parquet = folder.path().join("t.parquet");
    fs::write(folder.path().join("t.csv"), "n\n7\n")?;
    Erased::read_csv(folder.path().join("t.csv"))?.write_parquet(&parquet)?;
    let members = [
        ("a.wav", wav),
        ("a.png", png),
        ("a.pgw", b"2 0 0 -2 101 199".into()),
        ("labels/t.csv", b"n\n7\n".into()),
        ("t.parquet", fs::read(parquet)?),
        ("inner.tar", tar_of(&grids())),
    ];
    #[derive(Schema)]
    struct Row {
        n: i32,
    }
    for (name, bytes) in archives(&members.map(|(name, bytes)| (name.to_owned(), bytes)).into()) {
        let archive = folder.path().join(name);
        fs::write(&archive, bytes)?;
        assert_eq!(Wav::open(archive.join("a.wav"))?.load()?, sound.load()?);
        let picture = Png::<u8>::discover(&archive)?.get("a")?.data;
        assert_eq!(picture.info()?.geotransform(), Some([100.0, 2.0, 0.0, 200.0, 0.0, -2.0]));
        for table in ["labels/t.csv", "t.parquet"] {
            assert_eq!(Row::read_table(archive.join(table))?.row(0)?.n, 7);
            assert_eq!(Row::scan_table(archive.join(table))?.collect()?.row(0)?.n, 7);
        }
        assert_eq!(Row::read_csv(Csv::new(archive.join("*/*.csv")))?.len(), 1);
        assert_eq!(Grids::open(archive.join("inner.tar/b/1.npy"))?.load()?, grid(0));
    }
    Ok(())
}

#[test]
fn a_pattern_leads_into_the_archives_that_it_names() -> Result {
    let folder = tempfile::tempdir()?;
    let at = |pattern: &str| folder.path().join(pattern);
    fs::write(at("1.tar"), shard(0..2))?;
    fs::write(at("2.TAR"), shard(2..3))?;
    let names = |pattern: &str| Grids::discover(at(pattern))?.column(|c| c.name);
    assert_eq!(names("1.tar")?, ["0000", "0001"]);
    assert_eq!(names("*.tar")?, ["1.tar/0000", "1.tar/0001", "2.TAR/0002"]);
    assert_eq!(names("*.tar/*1.npy")?, ["1.tar/0001"]);
    assert_eq!(Grids::discover(at("1.tar"))?.get("0001")?.path, at("1.tar/0001.npy"));
    fails(names(""), ErrorKind::Io, &["to look inside archives", "*."]);

    // What was unpacked is not found twice.
    fs::create_dir(at("unpacked"))?;
    fs::write(at("unpacked/0000.npy"), npy(0))?;
    assert_eq!(names("")?, ["unpacked/0000"]);
    assert_eq!(names("*/*.npy")?, ["unpacked/0000"]);

    let warning = Grids::discover(folder.path())?.warnings()[0].to_string();
    assert!(warning.contains("2 left out as archives") && warning.contains("1.tar"), "{warning}");
    for (pattern, count) in [("", 4), ("**/*.npy", 4), ("*/*.npy", 4), ("*", 3)] {
        let found = Discover::new(at(pattern)).archives(true).run()?.complete()?;
        assert_eq!((found.len(), found.warnings().len()), (count, 0), "{pattern}");
    }
    assert!(Grids::discover(at("**/*.tar"))?.warnings().is_empty());

    fs::write(at("3.tar"), &shard(3..5)[..2000])?;
    let found = Discover::new(at("*.tar")).run()?;
    assert_eq!((found.files().len(), found.unreadable().row(0)?.path), (3, at("3.tar")));

    let joined = Scan::along("dim_0").files([at("1.tar")])?.into_array();
    joined.save(at("all.tiles"))?;
    let joined = patchframe::tiles::TileArray::open(at("all.tiles"))?.with_dims(["y", "x"])?;
    assert_eq!(joined.lazy::<u32, (Y, X)>()?.slice(Y(40)..)?.load()?, grid(1));
    Ok(())
}

#[test]
fn a_zipped_zarr_store_opens_and_is_saved() -> Result {
    #[derive(Schema)]
    struct Row {
        data: Lazy<u32, (Y, X)>,
    }
    let folder = tempfile::tempdir()?;
    let at = |name: &str| folder.path().join(name);
    _ = Dataset::from_rows([Row { data: Lazy::from_array(grid(3)) }])?
        .offload(|c| c.data, &ZarrStore::new(at("out")))?;
    let store =
        fs::read_dir(at("out"))?.flatten().map(|it| it.path()).find(|it| it.is_dir()).unwrap();
    let member = |file: fs::DirEntry| {
        (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())
    };
    fs::write(
        at("a.zarr.zip"),
        zip_of(&fs::read_dir(store)?.flatten().map(member).collect(), CompressionMethod::Stored),
    )?;

    assert_eq!(Formats::new().open(at("a.zarr.zip"))?.shape()?, [40, 300]);
    Zarr::<u32, (Y, X)>::discover(at("*.zip"))?.select::<Row>()?.save(at("saved"))?;
    assert_eq!(Dataset::<Row>::load(at("saved"))?.row(0)?.data.load()?, grid(3));
    Ok(())
}

#[test]
fn links_are_followed_inside_and_namesakes_are_refused() -> Result {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("secret.npy"), npy(9))?;
    let twice = vec![
        ("a.npy".to_owned(), npy(0)),
        ("twice.npy".into(), npy(1)),
        ("twice.npy".into(), npy(2)),
    ];
    let mut more = tar::Builder::new(Vec::new());
    let links = [
        ("hard.npy", "a.npy"),
        ("b/soft.npy", "../hard.npy"),
        ("out.npy", "../secret.npy"),
        ("loop.npy", "loop.npy"),
    ];
    for (name, target) in links {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(if name == "hard.npy" {
            tar::EntryType::Link
        } else {
            tar::EntryType::Symlink
        });
        header.set_size(0);
        more.append_link(&mut header, name, target)?;
    }
    let archive = folder.path().join("a.tar");
    fs::write(&archive, [tar_of(&twice), more.into_inner()?].concat())?;

    assert_eq!(Grids::open(archive.join("b/soft.npy"))?.load()?, grid(0));
    for name in ["out.npy", "loop.npy"] {
        fails(Grids::open(archive.join(name)), ErrorKind::Io, &[name, "is a link"]);
    }
    fails(
        Grids::open(archive.join("twice.npy")),
        ErrorKind::Unsupported,
        &["twice.npy", "several members"],
    );
    Ok(())
}

#[test]
fn an_archive_that_changes_is_an_error_and_then_opens_anew() -> Result {
    let folder = tempfile::tempdir()?;
    let archive = folder.path().join("a.tar");
    fs::write(&archive, shard(0..2))?;
    let (opened, listed) =
        (Grids::open(archive.join("0001.npy"))?, Dataset::<Sample>::from_shards(&archive)?);
    fs::write(&archive, shard(1..4))?;
    fails(opened.load(), ErrorKind::Changed, &["a.tar"]);
    assert!(listed.get("0001").and_then(|row| row.data.load()).is_err());
    assert_eq!(Grids::open(archive.join("0001.npy"))?.load()?, grid(1));

    fs::write(folder.path().join("a.tar.gz"), [0x1f, 0x8b])?;
    fails(
        Grids::discover(folder.path().join("a.tar.gz")),
        ErrorKind::Unsupported,
        &["a.tar.gz", "decompress"],
    );
    Ok(())
}

#[test]
fn a_cut_archive_is_refused_and_damage_to_a_deflated_member_is_seen() -> Result {
    let folder = tempfile::tempdir()?;
    for (name, bytes) in archives(&grids()) {
        let whole_members = 512 + npy(0).len().next_multiple_of(512);
        for len in [0, 100, 600, whole_members, bytes.len() / 2]
            .into_iter()
            .filter(|len| *len < bytes.len())
        {
            let archive = folder.path().join(format!("{len}{name}"));
            fs::write(&archive, &bytes[..len])?;
            fails(Grids::discover(&archive), ErrorKind::Format, &[name]);
        }
    }
    let (archive, mut bytes) =
        (folder.path().join("b.zip"), zip_of(&grids(), CompressionMethod::Deflated));
    bytes[2000] ^= 4;
    fs::write(&archive, bytes)?;
    fails(Grids::open(archive.join("b/1.npy")), ErrorKind::Format, &["b.zip/b/1.npy"]);
    Ok(())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_damaged_archive_gives_arrays_or_an_error_that_names_it(
        kind in 0..3_usize,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6),
    ) {
        let mut tiny = Vec::new();
        write_npy(&mut tiny, &array![[1_u32]].into()).unwrap();
        let members = grids().into_iter().map(|(name, _)| (name, tiny.clone())).collect();
        let (folder, (name, mut bytes)) = (tempfile::tempdir().unwrap(), archives(&members)[kind].clone());
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        let archive = folder.path().join(name);
        fs::write(&archive, bytes).unwrap();
        let read = Grids::discover(&archive).and_then(|all| all.rows()?.try_for_each(|row| row?.data.load().map(drop)));
        prop_assert!(read.as_ref().err().is_none_or(|error| error.to_string().contains(name)), "{read:?}");
    }
}
