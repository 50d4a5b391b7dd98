//! URLs, credentials and permissions.

use std::{fs, sync::Arc};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};
use tss_core::MemoryStore;
use tss_nats::{Broker, Options};

use crate::site::*;

#[tokio::test]
async fn bad_options_are_refused_without_showing_a_password() {
    let site = Site::new("").await;
    let (host, file) = (format!("127.0.0.1:{}", site.port), site.directory.path().join("creds"));
    fs::write(&file, "hunter2").unwrap();
    let urls = [
        String::new(),
        format!("http://me:hunter2@{host}"),
        format!("ws://me:hunter2@{host}"),
        format!("nats://{host}/hunter2@{host}"),
        format!("nats://me:hunter2@{host},nats://{host}"),
    ];
    let files = [file.with_extension("missing"), file];
    let bad_urls = urls.map(|url| Options { url, credentials: None });
    let bad_files = files
        .map(|file| Options { url: format!("nats://me:hunter2@{host}"), credentials: Some(file) });
    for options in bad_urls.iter().chain(&bad_files) {
        let error = Broker::connect(&seat(1), options).await.unwrap_err();
        assert!(!format!("{error} {options:?}").contains("hunter2"));
    }
}

#[test]
fn no_damaged_url_panics_or_shows_its_password() {
    for url in ["nats://me:hunter2@[::1]:4222/", "tls://hunter2@a.example", "me:hunter2@a.example"]
    {
        for index in 0..url.len() {
            let (before, after) = (&url[..index], &url[index + 1..]);
            for url in
                ["", ":", "/", "#", "?", "%", "[", "\\", " ", "é"].map(|c| [before, c, after])
            {
                let options = Options { url: url.concat(), credentials: None };
                // Without its @, a token is a host.
                let has_login = options.url.contains('@');
                assert!(
                    !has_login || !format!("{options:?}").contains("hunter2"),
                    "{}",
                    options.url
                );
            }
        }
    }
}

#[tokio::test]
async fn a_broker_cannot_talk_a_tls_url_into_a_plain_login() {
    let (login, handshake, hang_up) = (Some(b'C'), Some(22), None);
    for (scheme, offers_tls, expected) in
        [("nats", false, login), ("tls", true, handshake), ("tls", false, hang_up)]
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("{scheme}://me:hunter2@{}", listener.local_addr().unwrap());
        let _broker = Broker::connect(&seat(1), &Options { url, credentials: None }).await.unwrap();
        let mut client = soon(listener.accept()).await.unwrap().0;
        let greeting = format!("INFO {{\"tls_available\":{offers_tls}}}\r\n");
        client.write_all(greeting.as_bytes()).await.unwrap();
        assert_eq!(soon(client.read_u8()).await.ok(), expected, "{scheme}, {offers_tls}");
    }
}

#[tokio::test]
async fn the_least_permissions_serve_links_and_letters() {
    let mut site = Site::new("").await;
    let mut users = String::new();
    for number in 1..=2 {
        let me = site.broker(number).await.name();
        users += &format!(
            r#"{{ user: u{number}, password: "p@ss", permissions: {{
                subscribe: ["tss.*.{me}.>"]
                publish: ["tss.*.*.{me}", "tss.pipe.*.{me}.*", "tss.key.{me}",
                    "$JS.API.STREAM.INFO.TSS_{me}", "$JS.API.STREAM.CREATE.TSS_{me}",
                    "$JS.API.STREAM.MSG.*.TSS_{me}", "$JS.API.STREAM.INFO.TSS_KEYS",
                    "$JS.API.STREAM.CREATE.TSS_KEYS", "$JS.API.STREAM.MSG.GET.TSS_KEYS"]
            }} }},"#
        );
    }
    site.stop();
    site.configure(&format!("{JETSTREAM}authorization {{ users: [{users}] }}"));
    site.start().await;

    let log_in = async |number| {
        let url = format!("nats://u{number}:p%40ss@127.0.0.1:{}", site.port);
        let options = Options { url: format!("{url}, {url}"), credentials: None };
        let broker = Broker::connect(&seat(number), &options).await.unwrap();
        (mesh(number, &broker), broker.mailbox(Arc::new(MemoryStore::default())))
    };
    let (one, two, bytes) = (log_in(1).await, log_in(2).await, pattern(200_000));
    echo([&one.0, &two.0], [1, 2], 1, &bytes).await;
    one.1.send(id(2), &bytes, tomorrow()).await.unwrap();
    let letter = soon(two.1.receive()).await;
    assert_eq!(*letter.bytes, *bytes);
    soon(letter.acknowledge()).await;

    // A new store would not know the letter, so this shows that it was deleted.
    drop(two);
    one.1.send(id(2), b"next", tomorrow()).await.unwrap();
    assert_eq!(*soon(log_in(2).await.1.receive()).await.bytes, *b"next");
}

#[tokio::test]
async fn a_seat_must_have_the_identity_that_its_roster_lists() {
    let impostor = tss_core::Seat { identity: seat(2).identity, ..seat(1) };
    let options = Options { url: "nats://127.0.0.1:1".into(), credentials: None };
    let error = Broker::connect(&impostor, &options).await.unwrap_err();
    assert_eq!(error.to_string(), "the roster lists another identity for party 1");
}
