//! `node`.

use std::io;

use anyhow::{Context, Result};
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use tracing_subscriber::{
    Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt,
};
use tss::node::{Home, Node, Server};

use super::{arguments, output::Output};

/// Sessions wait for the store on these, and compute on one more for each core.
const BLOCKING_THREADS: usize = 16;
const SECONDS: [f64; 10] = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0];

pub(super) fn run(home: &Home, arguments: &arguments::Node, output: Output) -> Result<()> {
    let mut config = home.config(tss::SCHEMES, || arguments.unlock.existing())?;
    config.listen.clone_from(&arguments.listen);

    let log = fmt::layer().with_writer(io::stderr).with_target(false);
    let log = if output.json { log.json().flatten_event(true).boxed() } else { log.boxed() };
    // Libraries may log what they send, passwords too.
    let levels = Targets::new().with_default(Level::ERROR).with_target("tss", arguments.log);
    tracing_subscriber::registry().with(log.with_filter(levels)).init();

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.enable_all().max_blocking_threads(BLOCKING_THREADS + cores).build()?.block_on(async {
        let mut stops = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
        if let Some(address) = arguments.metrics {
            let exporter =
                PrometheusBuilder::new().with_http_listener(address).set_buckets(&SECONDS)?;
            exporter.install().with_context(|| format!("cannot serve metrics at {address}"))?;
        }
        let (name, roster) = (config.roster.machine(config.store.owner()), &config.roster);
        let (name, roster) = (name.map(|it| it.name.to_string()), roster.fingerprint());
        let node = Node::start(config).await?;
        let server = Server::start(&node, home)?;
        tracing::info!(name, roster = %format_args!("{roster:.16}"), "ready");

        let [terminate, interrupt] = &mut stops;
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!("stopping");
        node.stop().await;
        drop(server);
        tracing::info!("stopped");
        Ok(())
    })
}
