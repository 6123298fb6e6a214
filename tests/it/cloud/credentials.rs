use super::*;
use patchframe::cloud::sign_in;
use patchframe::cloud::sign_in_with_token;
use patchframe::store::Discover;
use patchframe::tiles::{Scan, TileArray};

/// Every secret in these tests holds this word.
const SECRET: &str = "hush";

#[track_caller]
fn assert_discreet(error: patchframe::Error) {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    causes.for_each(|cause| assert!(!format!("{cause} {cause:?}").contains(SECRET), "{cause}"));
}

fn with_user(url: &str, user: &str) -> String {
    url.replace("://", &format!("://{user}@"))
}

#[test]
fn a_url_that_holds_credentials_is_refused_without_quoting_them() {
    let server = Server::start();
    let (bucket, web) = (server.url("a.npy"), server.at("http", "a.npy"));
    let urls = [
        with_user(&bucket, "me:hush"),
        with_user(&bucket, "me:hush/hush"),
        with_user(&web, "hush"),
        format!("{bucket}?X-Amz-Signature=hush/hush"),
        format!("{web}?hush"),
    ];
    for url in &urls {
        let errors = [
            Grids::open(url).err(),
            Formats::new().open(url).err(),
            Discover::new(url).run().err(),
            Erased::read_table(url).err(),
            Scan::along("y").files([url]).err(),
            TileArray::open(url).err(),
            #[cfg(feature = "parquet")]
            patchframe::store::Saved::open(url).err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
            assert_discreet(error);
        }
    }
    assert_eq!(server.traffic().0, 0);
}

#[test]
fn a_refusal_that_quotes_the_keys_is_not_passed_on() {
    let server = Server::start();
    server.fail(|request| {
        let is_signed = request.headers["authorization"].contains(server::KEY_ID);
        Some(Fault::Status(if is_signed { 403 } else { 400 }))
    });
    assert_discreet(fails(Grids::open(server.url("a.npy")), ErrorKind::Io, &["403", "NotToday"]));
}

#[test]
fn a_signed_url_is_sent_as_given_and_kept_nowhere() {
    let server = Server::start();
    server.put("a+b.npy", npy_bytes(grid(0, 40)));
    server.fail(|request| {
        let user = request.headers.get("authorization").map(|it| &**it);
        let is_right =
            request.target == "/web/a%2Bb.npy?sig=hush%2F1" && user == Some("Basic bWU6aHVzaEA=");
        (!is_right).then_some(Fault::Status(403))
    });
    let bare = server.at("http", "a%2Bb.npy");
    let signed =
        |signature| sign_in(with_user(&format!("{bare}?sig={signature}"), "me:hush%40")).unwrap();
    assert_discreet(fails(Grids::open(signed("hush-expired")), ErrorKind::Io, &[&bare, "403"]));
    let files = Grids::discover(signed("hush%2F1")).unwrap();
    assert_eq!(files.row(0).unwrap().data.load().unwrap(), grid(0, 40));
    assert!(!format!("{files} {files:?} {:?}", files.provenance()).contains(SECRET));

    // Even a cell that was never opened does not carry them into a saved dataset.
    #[cfg(feature = "parquet")]
    {
        #[derive(Schema)]
        struct Row {
            data: Lazy<u32, (Y, X)>,
        }
        let source = patchframe::source::Handle::new(Grids::default()).unwrap();
        let cells = [files.row(0).unwrap().data, source.item(format!("{bare}?sig=hush"))];
        Dataset::from_rows(cells.map(|data| Row { data }))
            .unwrap()
            .save(server.path("set"))
            .unwrap();
        for file in server.path("set").read_dir().unwrap().map(|it| it.unwrap().path()) {
            assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(SECRET));
        }
        let loaded = Dataset::<Row>::load(server.path("set")).unwrap();
        assert_eq!(loaded.row(0).unwrap().data.load().unwrap(), grid(0, 40));
        fails(loaded.row(1).unwrap().data.load(), ErrorKind::InvalidArgument, &["?***"]);
    }
}

#[test]
fn credentials_follow_a_redirect_only_within_their_server() {
    let (near, far) = (Server::start(), Server::start());
    far.put("d.npy", npy_bytes(grid(0, 40)));
    let away = &*far.at("http", "c.npy").leak();
    near.fail(move |request| {
        Some(match request.headers.get("authorization") {
            None => Fault::Status(401),
            Some(_) if request.target.contains("a.npy") => Fault::Redirect("b.npy?sig=hush"),
            Some(_) => Fault::Redirect(away),
        })
    });
    far.fail(|request| {
        match request
            .headers
            .iter()
            .any(|(name, it)| name == "authorization" || it.contains(SECRET))
        {
            true => Some(Fault::Status(400)),
            false => request.target.contains("c.npy").then_some(Fault::Redirect("/web/d.npy")),
        }
    });
    let url = sign_in(with_user(&near.at("http", "user/a.npy"), "me:hush")).unwrap();
    assert_eq!(Grids::open(url).unwrap().load().unwrap(), grid(0, 40));

    let url = near.at("http", "token/a.npy");
    fails(Grids::open(&url), ErrorKind::Io, &["401", "PATCHFRAME_TOKENS"]);
    sign_in_with_token(near.at("http", "token"), "hush").unwrap();
    near.connect("http", |it| it);
    let files = Grids::discover(&url).unwrap();
    assert_eq!(files.row(0).unwrap().data.load().unwrap(), grid(0, 40));
    assert!(!format!("{files} {files:?} {:?}", files.provenance()).contains(SECRET));
    fails(Grids::open(near.at("http", "tokens/a.npy")), ErrorKind::Io, &["401"]);
    assert_discreet(sign_in_with_token(&url, "hush\nhush").unwrap_err());
    assert_discreet(sign_in_with_token(near.url(""), "hush").unwrap_err());
}
