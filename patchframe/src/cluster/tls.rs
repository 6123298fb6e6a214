//! Every connection of a cluster: TLS in which both ends prove that they hold the secret.
//!
//! The secret is an Ed25519 key. Each process signs the same certificate with it, and trusts no
//! other. Only signatures travel, so an impostor on a port learns nothing that lets it in.

use super::secret::Secret;
use crate::error::{Error, Result};
use crate::util::debug::opaque_debug;
use ballista_core::extension::{EndpointOverrideFn, SessionConfigExt};
use ballista_core::utils::{
    GrpcClientConfig, GrpcServerConfig, create_grpc_client_endpoint, create_grpc_server,
};
use datafusion::prelude::SessionConfig;
use rcgen::{CertificateParams, KeyPair};
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{self, Certificate, ClientTlsConfig, Endpoint, Identity, ServerTlsConfig};

/// What the certificate calls every member, whatever its address.
const NAME: &str = "patchframe-cluster";
/// The bytes of PKCS #8 that stand before an Ed25519 key (RFC 8410, section 7).
const KEY_HEADER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
/// After this, a peer that has not proved itself is dropped.
const HANDSHAKE_TIME: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Tls {
    certificate: Certificate,
    identity: Identity,
}
opaque_debug!(Tls);

impl Tls {
    pub fn new(secret: &Secret) -> Result<Self> {
        let key = KeyPair::try_from([KEY_HEADER, &secret.0].concat()).map_err(Error::other)?;
        let signed = CertificateParams::new([NAME.into()]).and_then(|it| it.self_signed(&key));
        let certificate = signed.map_err(Error::other)?.pem();
        Ok(Self {
            identity: Identity::from_pem(&certificate, key.serialize_pem()),
            certificate: Certificate::from_pem(certificate),
        })
    }

    /// The way to the member at `address`.
    pub fn endpoint(&self, address: impl Display) -> Result<Endpoint, transport::Error> {
        let url = format!("https://{address}");
        self.secured(create_grpc_client_endpoint(url, Some(&GrpcClientConfig::default()))?)
    }

    fn secured(&self, endpoint: Endpoint) -> Result<Endpoint, transport::Error> {
        let config = ClientTlsConfig::new().domain_name(NAME).timeout(HANDSHAKE_TIME);
        let config = config.ca_certificate(self.certificate.clone());
        endpoint.tls_config(config.identity(self.identity.clone()))
    }

    /// Secures each connection that Ballista makes. Some begin as `http`, whatever its settings.
    pub fn hook(&self) -> EndpointOverrideFn {
        let tls = self.clone();
        Arc::new(move |endpoint| match (endpoint.uri().scheme_str(), endpoint.uri().authority()) {
            (Some("https"), _) => Ok(tls.secured(endpoint)?),
            (_, address) => Ok(tls.endpoint(address.ok_or("a member has no address")?)?),
        })
    }

    /// Ballista's settings with the hook, which is not among the options that it sends.
    pub fn session(&self) -> SessionConfig {
        SessionConfig::new_with_ballista()
            .with_ballista_use_tls(true)
            .with_ballista_override_create_grpc_client_endpoint(self.hook())
    }

    /// Serves members only. Any other caller is refused before a request is read.
    pub async fn serve(
        &self,
        listener: std::net::TcpListener,
        routes: Routes,
    ) -> ballista_core::error::Result<()> {
        listener.set_nonblocking(true)?;
        let incoming = TcpIncoming::from(tokio::net::TcpListener::from_std(listener)?);
        let config = ServerTlsConfig::new().timeout(HANDSHAKE_TIME).identity(self.identity.clone());
        let mut server = create_grpc_server(&GrpcServerConfig::default())
            .tls_config(config.client_ca_root(self.certificate.clone()))?;
        Ok(server.add_routes(routes).serve_with_incoming(incoming.with_nodelay(Some(true))).await?)
    }
}
