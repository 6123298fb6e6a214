//! An executor's connections to the others, which are kept so that a fetch costs no handshake.

use crate::util::debug::opaque_debug;
use ballista_core::client::BallistaClient;
use ballista_core::client_pool::{BallistaClientPool, PooledClient};
use ballista_core::error::Result;
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::utils::GrpcClientConfig;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::sync::Arc;
use std::time::{Duration, Instant};

const IDLE_TIME: Duration = Duration::from_secs(30);

/// Each with the time of its last use.
type Idle = Vec<(BallistaClient, Instant)>;

#[derive(Default)]
pub struct Pool(Arc<Mutex<HashMap<(String, u16), Idle>>>);
opaque_debug!(Pool);

#[async_trait::async_trait]
impl BallistaClientPool for Pool {
    async fn acquire(
        &self,
        host: &str,
        port: u16,
        config: &GrpcClientConfig,
        hook: Option<Arc<BallistaConfigGrpcEndpoint>>,
    ) -> Result<PooledClient> {
        let (pool, address) = (self.0.clone(), (host.to_owned(), port));
        let idle = pool.lock().get_mut(&address).and_then(Vec::pop);
        let client = match idle {
            Some((client, _)) => client,
            None => {
                BallistaClient::try_new(
                    host,
                    port,
                    config.max_message_size,
                    config.use_tls,
                    hook,
                    config.io_retries_times,
                    config.io_retry_wait_time_ms,
                    config.initial_connection_window_size,
                    config.initial_stream_window_size,
                )
                .await?
            }
        };
        let keep =
            move |client| pool.lock().entry(address).or_default().push((client, Instant::now()));
        Ok(PooledClient::new(client, Box::new(keep)))
    }

    async fn evict_idle(&self) {
        self.0.lock().retain(|_, idle| {
            idle.retain(|(_, used)| used.elapsed() < IDLE_TIME);
            !idle.is_empty()
        });
    }
}
