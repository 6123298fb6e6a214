use super::*;
use patchframe::schema::Bytes;
use patchframe::store::{NpyStore, Saved};
use std::path::PathBuf;

fn written(folder: &Path, members: &[(&str, &[u8])]) -> PathBuf {
    let members = members.iter().map(|(name, bytes)| (name.to_string(), bytes.to_vec()));
    fs::write(folder.join("a.tar"), tar_of(&members.collect())).unwrap();
    folder.join("a.tar")
}

#[test]
fn members_are_grouped_by_key_and_matched_to_fields() -> Result {
    #[derive(Schema)]
    struct Row {
        #[patchframe(index)]
        key: String,
        shard: String,
        picture: Lazy<u32, (Y, X)>,
        seg_npy: Option<Lazy<u32, (Y, X)>>,
        txt: Option<String>,
        raw: Option<Bytes>,
        score: f32,
        tags: Option<Vec<String>>,
    }
    let folder = tempfile::tempdir()?;
    let members: [(&str, &[u8]); 10] = [
        ("v1.0/z.NPY", &npy(1)),
        ("v1.0/z.json", b"{\n  \"score\": 0.5,\r\n  \"tags\": [\"x\"]\n}"),
        ("v1.0/z.txt", b"NA"),
        ("v1.0/._z.npy", b"left by macOS"),
        ("README", b""),
        ("007.json", br#"{"key": "other", "score": 2}"#),
        // Content decides the format.
        ("007.png", &npy(2)),
        ("007.seg.npy", &npy(3)),
        ("007.raw", &[0xff, 0]),
        ("007.unused", &[0xff]),
    ];
    let rows = Dataset::<Row>::from_shards(written(folder.path(), &members))?;
    assert_eq!(rows.column(|c| c.key)?, ["v1.0/z", "007"]);
    let (z, other) = (rows.row(0)?, rows.row(1)?);
    assert_eq!((z.picture.load()?, other.picture.load()?), (grid(1), grid(2)));
    assert_eq!((z.seg_npy.is_none(), other.seg_npy.unwrap().load()?), (true, grid(3)));
    assert_eq!((z.txt.as_deref(), other.txt, z.score, other.score), (Some("NA"), None, 0.5, 2.0));
    assert_eq!((z.tags, other.tags, &*z.shard), (Some(vec!["x".into()]), None, "a.tar"));
    assert_eq!(&other.raw.unwrap()[..], [0xff, 0]);

    #[derive(Schema)]
    struct Listed {
        npy: PathBuf,
    }
    let listed = Dataset::<Listed>::from_shards(written(folder.path(), &members[..1]))?;
    assert_eq!(Grids::open(listed.row(0)?.npy)?.load()?, grid(1));
    Ok(())
}

#[test]
fn a_sample_that_does_not_fit_is_named() -> Result {
    let (folder, array) = (tempfile::tempdir()?, npy(0));
    let read = |more: &[(&str, &[u8])]| {
        let folder = tempfile::tempdir_in(&folder)?;
        Dataset::<Sample>::from_shards(written(
            folder.path(),
            &[&[("a.npy", &array[..]), ("a.cls", b"1")], more].concat(),
        ))
    };
    fails(read(&[("b.npy", &array)]), ErrorKind::Null, &["a.tar", "b", "cls", "no such member"]);
    fails(
        read(&[("b.cls", b"2")]),
        ErrorKind::Null,
        &["a.tar", "b.cls", "data", "named after a suffix"],
    );
    assert!(
        read(&[("b.npy", &array), ("b.cls", b"cat")]).unwrap_err().to_string().contains("\"cat\"")
    );
    fails(read(&[("a.png", &array)]), ErrorKind::SchemaMismatch, &["data", "a.npy", "a.png"]);

    #[derive(Schema, Debug)]
    struct Misspelt {
        class: Option<u8>,
    }
    #[derive(Schema, Debug)]
    struct Mistyped {
        npy: Lazy<f32, (Y, X)>,
    }
    let shard = written(folder.path(), &[("a.npy", &array), ("a.cls", b"1")]);
    fails(
        Dataset::<Misspelt>::from_shards(&shard),
        ErrorKind::SchemaMismatch,
        &["\"class\"", "\"cls\""],
    );
    fails(
        Dataset::<Mistyped>::from_shards(&shard),
        ErrorKind::SchemaMismatch,
        &["a.npy", "uint32"],
    );
    let range = folder.path().join("{0..9999999}.tar");
    fails(Dataset::<Sample>::from_shards(range), ErrorKind::Limit, &["shards"]);
    fails(
        Dataset::<Sample>::from_shards(folder.path().join("{08..09}.tar")),
        ErrorKind::Io,
        &["08.tar"],
    );
    Ok(())
}

#[test]
fn shards_are_shuffled_resumed_saved_moved_and_offloaded() -> Result {
    let folder = tempfile::tempdir()?;
    let at = |name: &str| folder.path().join(name);
    fs::create_dir_all(at("old/shards"))?;
    for number in 0..3 {
        fs::write(
            at(&format!("old/shards/s-{:02}.tar", number + 9)),
            shard(number * 10..number * 10 + 10),
        )?;
    }
    let samples = Dataset::<Sample>::from_shards(at("old/shards/s-{09..11}.tar"))?;
    let loader = |samples: &Dataset<Sample>| {
        samples.batches(4, |c| (c.data, c.cls)).shuffle_by_chunk(1, 9 << 20)
    };
    let order = numbers(loader(&samples).epoch(0));
    let mut sorted = order.clone();
    sorted.sort();
    assert!(sorted == Vec::from_iter(0..30) && sorted != order);

    samples.save(at("old/saved"))?;
    let mut begun = loader(&samples).epoch(0);
    begun.next().unwrap()?;
    let checkpoint = begun.checkpoint();
    drop(begun);
    fs::rename(at("old"), at("new"))?;
    let loaded = Dataset::<Sample>::load(at("new/saved"))?;
    assert_eq!(numbers(loader(&loaded).resume(&checkpoint)?), order[4..]);
    assert!(Saved::open(at("new/saved"))?.verify()?.is_empty());

    let part = loaded.head(2)?.assign(|c| c.data.set(c.data.flip(X)))?;
    let offloaded = part.offload(|c| c.data, &NpyStore::new(at("arrays")))?;
    assert_eq!(offloaded.row(1)?.data.load()?, grid(1).slice(s![.., ..;-1]));

    fs::write(at("new/shards/s-10.tar"), shard(20..30))?;
    let changed =
        Dataset::<Sample>::load(at("new/saved"))?.get("0010").and_then(|row| row.data.load());
    fails(changed, ErrorKind::Changed, &["s-10.tar"]);
    Ok(())
}
