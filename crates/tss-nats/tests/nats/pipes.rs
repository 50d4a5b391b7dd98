//! Bare pipes, without the TLS that a mesh runs inside.

use std::{io::ErrorKind, time::Duration};

use futures_util::StreamExt;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::{sleep, timeout},
};
use tss_nats::Broker;
use tss_transport::{Carrier, Pipe};

use crate::site::*;

const PAUSE: Duration = Duration::from_millis(200);

/// The dialler's end, and the end at party 3.
async fn open(dialler: &Broker, three: &Broker) -> (Box<dyn Pipe>, Box<dyn Pipe>) {
    let dial = async {
        loop {
            match dialler.connect(id(3)).await {
                Ok(pipe) => return pipe,
                Err(_) => sleep(Duration::from_millis(5)).await,
            }
        }
    };
    let (near, far) = soon(async { tokio::join!(dial, three.accept()) }).await;
    (near, far.unwrap())
}

async fn failure(pipe: &mut Box<dyn Pipe>) -> ErrorKind {
    soon(pipe.read_u8()).await.unwrap_err().kind()
}

#[tokio::test]
async fn a_dial_is_refused_when_nobody_listens() {
    let site = Site::new("").await;
    let one = site.broker(1).await;
    until(|| one.is_connected()).await;
    assert_eq!(one.connect(id(3)).await.err().unwrap().kind(), ErrorKind::ConnectionRefused);
}

#[tokio::test]
async fn a_shutdown_ends_one_direction_and_a_drop_or_a_lost_broker_both() {
    let mut site = Site::new("").await;
    let (one, three) = (site.broker(1).await, site.broker(3).await);
    let (mut near, mut far) = open(&one, &three).await;
    near.shutdown().await.unwrap();
    assert_eq!(failure(&mut far).await, ErrorKind::UnexpectedEof);
    far.write_u8(7).await.unwrap();
    drop(far);
    assert_eq!(near.read_u8().await.unwrap(), 7);
    assert_eq!(failure(&mut near).await, ErrorKind::UnexpectedEof);

    let (mut near, far) = open(&one, &three).await;
    drop(far);
    assert!(soon(near.write_all(&pattern(2 << 20))).await.is_err());

    let (mut near, mut far) = open(&one, &three).await;
    site.stop();
    assert_eq!([failure(&mut near).await, failure(&mut far).await], [ErrorKind::Other; 2]);
    assert!(near.write_u8(7).await.is_err());
}

#[tokio::test]
async fn a_writer_waits_for_its_reader() {
    let site = Site::new("").await;
    let (one, three) = (site.broker(1).await, site.broker(3).await);
    let ((mut near, mut far), bytes) = (open(&one, &three).await, pattern(4 << 20));
    let mut written = 0;
    while let Ok(len) = timeout(PAUSE, near.write(&bytes[written..])).await {
        written += len.unwrap();
        assert!(written <= (1 << 20) + (64 << 10));
    }
    let mut read = vec![0; bytes.len()];
    tokio::try_join!(near.write_all(&bytes[written..]), far.read_exact(&mut read)).unwrap();
    assert!(read == bytes);
}

#[tokio::test]
async fn a_repeat_a_gap_junk_unearned_credit_or_an_overrun_breaks_a_pipe() {
    let site = Site::new("").await;
    let (one, three) = (site.broker(1).await, site.broker(3).await);
    drop(open(&one, &three).await);
    let (meddler, mut seen) = site.spy("tss.pipe.>").await;
    let frame = |sequence: u64, rest: &[u8]| [&sequence.to_le_bytes(), rest].concat();
    let overrun = (1..=33).map(|sequence| frame(sequence, &[1, 0])).collect();
    let (repeat, gap, credit) = (frame(0, &[1, 7]), frame(2, &[1, 7]), frame(1, &[2]));
    for frames in [vec![repeat], vec![gap], vec![vec![1]], vec![credit], overrun] {
        let (mut near, mut far) = open(&one, &three).await;
        near.write_u8(7).await.unwrap();
        assert_eq!(far.read_u8().await.unwrap(), 7);
        let subject = loop {
            let message = seen.next().await.unwrap();
            if message.payload == frame(0, &[1, 7]) {
                break message.subject;
            }
        };
        for frame in frames {
            meddler.publish(subject.clone(), frame.into()).await.unwrap();
        }
        assert_eq!(failure(&mut near).await, ErrorKind::ConnectionReset);
        let error = far.read_to_end(&mut vec![]).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData);
    }
}

#[tokio::test]
async fn a_flood_of_dials_takes_few_places_and_harms_no_other_pipe() {
    let site = Site::new("").await;
    let (one, two, three) = (site.broker(1).await, site.broker(2).await, site.broker(3).await);
    let (mut near, mut far) = open(&one, &three).await;
    let (flooder, _answers) = site.spy("tss.pipe.>").await;
    let subject = format!("tss.dial.{}.{}", three.name(), one.name());
    for pipe in 0..5000u128 {
        let dial = [&[1][..], &pipe.to_le_bytes()].concat();
        flooder.publish(subject.clone(), dial.into()).await.unwrap();
    }
    let mut half_open = Vec::new();
    while half_open.len() < 7 {
        half_open.push(soon(three.accept()).await.unwrap());
    }
    assert!(timeout(PAUSE, three.accept()).await.is_err());

    let (mut other_near, mut other_far) = open(&two, &three).await;
    tokio::try_join!(near.write_u8(1), other_near.write_u8(2)).unwrap();
    assert_eq!(tokio::try_join!(far.read_u8(), other_far.read_u8()).unwrap(), (1, 2));
}
