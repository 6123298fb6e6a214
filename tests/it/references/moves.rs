use super::*;

#[cfg(feature = "parquet")]
#[track_caller]
fn assert_whole(set: PathBuf, expected: &[i32]) -> Result {
    assert_eq!(loaded(set.clone())?, expected);
    let faults = Saved::open(set)?.verify()?;
    assert!(faults.is_empty(), "{faults:?}");
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_project_moves_away_from_files_that_it_named_by_way_of_itself() -> Result {
    let top = Top::new();
    top.put_pair("data", 0)?;
    fs::create_dir(top.at("project"))?;
    let files = Traces::discover(top.at("project/../data"))?;
    files.save(top.at("project/set"))?;
    let store = NpyStore::new(top.at("project/../arrays"));
    files.offload(|c| c.data, &store)?.save(top.at("project/offloaded"))?;
    top.rename("project", "far/away/project")?;
    assert_whole(top.at("far/away/project/set"), &[0, 1, 2, 3])?;
    assert_whole(top.at("far/away/project/offloaded"), &[0, 1, 2, 3])?;
    assert_eq!(files.get("1")?.data.load()?.to_vec(), [2, 3]);
    Ok(())
}

#[cfg(all(unix, feature = "parquet"))]
#[test]
fn a_project_moves_with_its_link_to_the_files_or_without() -> Result {
    let top = Top::new();
    top.put_pair("disk/data", 0)?;
    fs::create_dir(top.at("project"))?;
    std::os::unix::fs::symlink(top.at("disk/data"), top.at("project/data"))?;
    Traces::discover(top.at("project/data"))?.save(top.at("project/set"))?;
    // Above a link lies what is above its target.
    Traces::discover(top.at("project/data/../data"))?.save(top.at("project/above"))?;
    top.rename("project", "far/project")?;
    fs::remove_file(top.at("far/project/data"))?;
    assert_whole(top.at("far/project/set"), &[0, 1, 2, 3])?;
    assert_whole(top.at("far/project/above"), &[0, 1, 2, 3])?;

    top.rename("disk", "other")?;
    std::os::unix::fs::symlink(top.at("other/data"), top.at("far/project/data"))?;
    assert_whole(top.at("far/project/set"), &[0, 1, 2, 3])
}

#[cfg(feature = "parquet")]
#[test]
fn a_project_takes_its_own_arrays_along_and_leaves_the_others() -> Result {
    // The root is known by its first file, which may be of either kind.
    for (outside, moved) in [("data", "far/renamed"), ("shared", "far/project"), ("data", "new")] {
        let top = Top::new();
        top.put_pair(&format!("{outside}/files"), 0)?;
        top.put_pair(&format!("{outside}/tiles"), 4)?;
        top.put_pair("project/tiles", 8)?;
        let file = |name: &str| Traces::open(top.at(&format!("{outside}/files/{name}.npy")));
        let own = Dataset::from_rows([Whole { data: file("1")? }])?
            .offload(|c| c.data, &NpyStore::new(top.at("project/set/arrays")))?;
        let tiles = [top.scan(&format!("{outside}/tiles"))?, top.scan("project/tiles")?];
        let cells = [file("0")?, own.row(0)?.data, tiles[0].lazy()?, tiles[1].lazy()?];
        Dataset::from_rows(cells.map(|data| Whole { data }))?.save(top.at("project/set"))?;

        top.copy("project", moved)?;
        fs::remove_dir_all(top.at("project"))?;
        let (set, all) = (top.at(moved).join("set"), Vec::from_iter(0..12));
        assert_whole(set.clone(), &all)?;
        Saved::open(&set)?.save()?;
        assert_whole(set.clone(), &all)?;

        copy(&top.at(outside), &top.at("root").join(outside))?;
        fs::remove_dir_all(top.at(outside))?;
        assert!(loaded(set.clone()).is_err());
        Saved::open(&set)?.with_root(top.at("root"))?.save()?;
        assert_whole(set, &all)?;
    }
    Ok(())
}

#[test]
fn an_archive_moves_with_its_files_or_alone() -> Result {
    let top = Top::new();
    top.put_pair("old/data", 0)?;
    top.scan("old/data")?.save(top.at("old/all.tiles"))?;
    // While its own files are in place, it looks at no others.
    top.copy("old/all.tiles", "alone/all.tiles")?;
    top.put_pair("alone/data", 50)?;
    assert_eq!(opened(top.at("alone/all.tiles"))?, [0, 1, 2, 3]);

    top.copy("old", "new")?;
    fs::remove_dir_all(top.at("old"))?;
    fails(opened(top.at("alone/all.tiles")), ErrorKind::Changed, &["alone/data/0.npy"]);
    let moved = TileArray::open(top.at("new/all.tiles"))?;
    assert_eq!((moved.root()?, moved.verify()?.len()), (Some(top.at("new/data")), 0));
    moved.slice(Time(1)..)?.save(top.at("view.tiles"))?;
    assert_eq!(opened(top.at("view.tiles"))?, [1, 2, 3]);

    // A file is held to the time that it had when it was first read.
    assert_eq!(values([moved.lazy()?])?, [0, 1, 2, 3]);
    top.put("new/data/1.npy", 2..4)?;
    fails(moved.load(), ErrorKind::Changed, &["1.npy"]);
    Ok(())
}

/// The first release stored such a root as it was spelt.
#[cfg(feature = "parquet")]
#[test]
fn a_root_that_was_stored_by_way_of_a_folder_that_has_gone_is_found() -> Result {
    let top = Top::new();
    top.put_pair("data", 0)?;
    Traces::discover(top.at("data"))?.save(top.at("project/set"))?;
    let path = top.at("project/set/patchframe.json");
    let mut description: serde_json::Value = serde_json::from_slice(&fs::read(&path)?).unwrap();
    description["root"]["absolute"] = top.at("project/../data").to_str().into();
    fs::write(path, description.to_string())?;
    top.rename("project", "far/project")?;
    assert_whole(top.at("far/project/set"), &[0, 1, 2, 3])
}
