//! A cluster lets in only those that hold its secret. Every server here is on a loopback address.

use crate::limits::numbers;
use crate::support::fails;
use base64::prelude::{BASE64_STANDARD as BASE64, Engine as _};
use patchframe::cluster::{Cluster, Executor, Scheduler, Server};
use patchframe::query::Engine;
use patchframe::{ErrorKind, Result};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

const VARIABLE: &str = "PATCHFRAME_CLUSTER_SECRET_FILE";
const NAME: &str = "patchframe-cluster";
const LOCALHOST: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const WRONG: [u8; 32] = [7; 32];
/// How a client of HTTP/2 begins, with its empty settings.
const GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

/// Runs the calling test again in a process whose home is an empty folder, and `body` there. It is
/// given the path of the secret, which is the usual one unless `named` is a file for the variable.
fn as_a_new_user(named: Option<&str>, body: fn(&Path) -> Result) -> Result {
    const MARK: &str = "PATCHFRAME_TEST_SECRET";
    if let Some(path) = std::env::var_os(MARK) {
        return body(path.as_ref());
    }
    let (home, thread) = (tempfile::tempdir()?, std::thread::current());
    let path = home.path().join(named.unwrap_or(".config/patchframe/cluster-secret"));
    let output = Command::new(std::env::current_exe()?)
        .args(["--exact", thread.name().unwrap()])
        .envs([("HOME", home.path()), ("TMPDIR", home.path()), (MARK, &path)])
        .env_remove(VARIABLE)
        .envs(named.map(|_| (VARIABLE, &path)))
        .output()?;
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
    Ok(())
}

struct Running {
    cluster: Cluster,
    /// The scheduler's, and the executor's for results and for tasks.
    ports: [SocketAddr; 3],
    _servers: [Server; 2],
}

fn start(host: IpAddr) -> Result<Running> {
    let scheduler = Scheduler::new().host(host).port(0).start()?;
    let cluster = Cluster::connect(scheduler.address())?;
    let tasks = TcpListener::bind((host, 0))?.local_addr()?;
    let executor = Executor::new(&cluster).host(host).ports(0, tasks.port()).start()?;
    let ports = [scheduler.address(), executor.address(), tasks];
    Ok(Running { cluster, ports, _servers: [scheduler, executor] })
}

fn total(cluster: &Cluster) -> Result<i64> {
    numbers(100).defer().on(&Engine::cluster(cluster)).scalar(|c| c.n.sum())
}

fn secret(path: &Path) -> Result<Vec<u8>> {
    Ok(BASE64.decode(fs::read(path)?.trim_ascii()).unwrap())
}

fn identity(secret: &[u8]) -> (CertificateDer<'static>, PrivateKeyDer<'static>) {
    let header = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];
    let key = rcgen::KeyPair::try_from([&header, secret].concat()).unwrap();
    let certificate = rcgen::CertificateParams::new([NAME.into()]).unwrap().self_signed(&key);
    (certificate.unwrap().into(), key.serialize_der().try_into().unwrap())
}

/// A connection that accepts the holder of `server`, so that only the server can refuse it.
#[allow(deprecated, reason = "this is the provider that the servers use")]
fn encrypted(port: SocketAddr, server: &[u8], own: Option<&[u8]>) -> Result<impl Read + Write> {
    let mut roots = RootCertStore::empty();
    roots.add(identity(server).0).unwrap();
    let config =
        ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config =
        config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let config = match own.map(identity) {
        Some((certificate, key)) => config.with_client_auth_cert(vec![certificate], key).unwrap(),
        None => config.with_no_client_auth(),
    };
    let connection = ClientConnection::new(config.into(), NAME.try_into().unwrap()).unwrap();
    Ok(StreamOwned::new(connection, TcpStream::connect(port)?))
}

/// Whether the server answers `request` with its settings for HTTP/2, or in HTTP/1.
fn is_served(mut stream: impl Read + Write, request: &[u8]) -> bool {
    let mut answer = [0; 9];
    let answered = stream.write_all(request).and_then(|()| stream.read_exact(&mut answer));
    answered.is_ok() && (answer[3..] == [4, 0, 0, 0, 0, 0] || answer.starts_with(b"HTTP/"))
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

fn mode(path: &Path) -> Result<u32> {
    Ok(path.metadata()?.permissions().mode() & 0o777)
}

#[test]
fn every_port_refuses_a_caller_with_no_secret_or_a_wrong_one() -> Result {
    as_a_new_user(None, |path| {
        let running = start(LOCALHOST)?;
        for port in running.ports {
            assert!(!is_served(TcpStream::connect(port)?, GREETING));
            assert!(!is_served(TcpStream::connect(port)?, b"GET /healthz HTTP/1.1\r\n\r\n"));
            let right = secret(path)?;
            assert!(!is_served(encrypted(port, &right, None)?, GREETING));
            assert!(!is_served(encrypted(port, &right, Some(&WRONG))?, GREETING));
            assert!(is_served(encrypted(port, &right, Some(&right))?, GREETING));
        }
        assert_eq!(total(&running.cluster)?, 4950);
        Ok(())
    })
}

#[test]
fn a_user_without_the_secret_is_told_what_to_do() -> Result {
    as_a_new_user(Some("keys/ours"), |path| {
        let running = start(LOCALHOST)?;
        let (right, connect) = (fs::read(path)?, || Cluster::connect(running.ports[0]));
        fs::write(path, BASE64.encode(WRONG))?;
        fails(connect(), ErrorKind::Io, &["keys/ours", "copy the scheduler's file"]);
        fs::write(path, "hunter2")?;
        let error = fails(connect(), ErrorKind::Format, &["keys/ours", "32 random bytes"]);
        assert!(!format!("{error:?}").contains("hunter2"));
        fs::remove_file(path)?;
        fails(connect(), ErrorKind::Io, &["keys/ours", "copy the scheduler's file", VARIABLE]);

        fs::write(path, right)?;
        fs::set_permissions(path, Permissions::from_mode(0o644))?;
        fails(connect(), ErrorKind::Io, &["keys/ours", "chmod 600"]);
        fails(Scheduler::new().port(0).start(), ErrorKind::Io, &["chmod 600"]);
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        assert_eq!(total(&connect()?)?, 4950);
        Ok(())
    })
}

/// An address that leads to `server`, and all the bytes that have passed it either way.
fn tapped(server: SocketAddr) -> Result<(SocketAddr, Arc<Mutex<Vec<u8>>>)> {
    let (listener, seen) = (TcpListener::bind((LOCALHOST, 0))?, Arc::<Mutex<Vec<u8>>>::default());
    let found = (listener.local_addr()?, seen.clone());
    let pass = move |mut from: TcpStream, mut to: TcpStream| {
        let (seen, mut bytes) = (seen.clone(), [0; 4096]);
        std::thread::spawn(move || {
            while let Ok(count @ 1..) = from.read(&mut bytes) {
                seen.lock().unwrap().extend(&bytes[..count]);
                _ = to.write_all(&bytes[..count]);
            }
            to.shutdown(Shutdown::Write)
        });
    };
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = TcpStream::connect(server).unwrap();
            pass(near.try_clone().unwrap(), far.try_clone().unwrap());
            pass(far, near);
        }
    });
    Ok(found)
}

#[test]
fn traffic_is_encrypted_on_a_given_host_and_never_holds_the_secret() -> Result {
    as_a_new_user(None, |path| {
        let host = if cfg!(target_os = "linux") { [127, 0, 0, 2].into() } else { LOCALHOST };
        let running = start(host)?;
        for port in running.ports {
            assert!(!is_served(TcpStream::connect(port)?, GREETING));
        }
        let (address, seen) = tapped(running.ports[0])?;
        assert_eq!(total(&Cluster::connect(address)?)?, 4950);
        let seen = seen.lock().unwrap();
        assert!(seen.len() > 2000);
        // Each query sends DataFusion's settings by name.
        for part in [&b"datafusion."[..], &GREETING[..14], &secret(path)?, &fs::read(path)?[..20]] {
            assert!(!holds(&seen, part));
        }
        Ok(())
    })
}

#[test]
fn an_impostor_on_the_port_is_refused_and_learns_nothing() -> Result {
    as_a_new_user(None, |path| {
        let impostor = Scheduler::new().port(0).start()?;
        fs::write(path, BASE64.encode(WRONG))?;
        let (address, seen) = tapped(impostor.address())?;
        fails(Cluster::connect(address), ErrorKind::Io, &["does not hold the secret"]);
        let seen = seen.lock().unwrap();
        assert!(!seen.is_empty() && !holds(&seen, &WRONG) && !holds(&seen, &fs::read(path)?));
        Ok(())
    })
}

#[test]
fn the_secret_and_an_executors_files_are_for_their_user_alone() -> Result {
    as_a_new_user(None, |path| {
        // Schedulers that start together agree on one secret.
        let starting = [(); 4].map(|()| std::thread::spawn(|| Scheduler::new().port(0).start()));
        for scheduler in starting {
            let scheduler = scheduler.join().unwrap()?;
            _ = Cluster::connect(scheduler.address())?;
        }
        assert_eq!(mode(path)?, 0o600);

        let running = start(LOCALHOST)?;
        assert_eq!(total(&running.cluster)?, 4950);
        let folders: Vec<PathBuf> =
            std::env::temp_dir().read_dir()?.flatten().map(|it| it.path()).collect();
        assert!(folders.iter().any(|it| it.to_string_lossy().contains("patchframe-executor-")));
        for folder in folders {
            assert_eq!(mode(&folder)?, 0o700, "{}", folder.display());
        }

        let shown =
            format!("{:?}", (Executor::new(&running.cluster), Engine::cluster(&running.cluster)));
        assert!(shown.contains("Tls { .. }") && !shown.contains(fs::read_to_string(path)?.trim()));
        Ok(())
    })
}
