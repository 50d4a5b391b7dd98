//! Only the roster's machines connect, and only with a post-quantum key exchange.

use aws_lc_rs::signature::{ML_DSA_65_SIGNING, PqdsaKeyPair};
use rustls::{
    ClientConfig, DigitallySignedStruct, SignatureScheme,
    client::{
        AlwaysResolvesClientRawPublicKeys,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{CryptoProvider, SupportedKxGroup, aws_lc_rs as backend},
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime},
    sign::{CertifiedKey, SigningKey},
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tss_core::{Bytes, Error};

use super::*;

#[tokio::test]
async fn a_machine_with_another_identity_is_refused_at_either_end() {
    for (impostor, reason) in
        [(2, "its identity is not the one in the roster"), (1, "it does not accept our identity")]
    {
        let mut site = Site::new(2);
        site.limits.timeout = millis(1500);
        let mut roster = Roster::clone(&site.roster);
        roster.identities.insert(id(impostor), public_identity(&identity(9)));
        let seat = Seat { id: id(impostor), identity: identity(9), roster: Arc::new(roster) };
        let mut meshes = [&site.start_as(&seat).unwrap(), &site.start(3 - impostor as u8)];
        meshes.rotate_left(impostor as usize - 1);

        let errors = run_both(meshes, "s", [1, 2], greet).await.map(Result::unwrap_err);
        assert!(errors.iter().all(|error| matches!(error, Error::Timeout { .. })), "{errors:?}");
        assert!(errors[0].to_string().contains(reason), "{}", errors[0]);
    }
}

#[tokio::test]
async fn a_roster_that_cannot_work_is_refused_at_the_start() {
    let mut site = Site::new(3);
    let mut seat = Seat { id: id(1), identity: identity(9), roster: site.roster.clone() };
    let error = |site: &Site, seat: &Seat| site.start_as(seat).unwrap_err().to_string();
    assert_eq!(error(&site, &seat), "the roster lists another identity for party 1");
    seat.identity = identity(1);
    site.addresses.remove(&id(3));
    assert_eq!(error(&site, &seat), "party 3 has no address");
    Arc::make_mut(&mut seat.roster).identities.insert(id(3), public_identity(&identity(2)));
    assert_eq!(error(&site, &seat), "parties 2 and 3 have the same identity");
}

#[tokio::test]
async fn a_relay_that_records_sees_no_message() {
    let mut site = Site::new(2);
    let record = proxy::insert(site.addresses.get_mut(&id(2)).unwrap(), u64::MAX).await;
    let swap = |channel: Channel, peer| async move {
        channel.send("secret share", peer, &Bytes::from(b"secret share".repeat(1000)))?;
        channel.receive::<Bytes>("secret share", peer).await
    };
    assert!(
        run_both([&site.start(1), &site.start(2)], "s", [1, 2], swap)
            .await
            .iter()
            .all(Result::is_ok)
    );
    let bytes = &record.lock().unwrap().bytes;
    assert!(bytes.len() > 24_000 && !bytes.windows(6).any(|window| window == b"secret"));
}

#[tokio::test]
async fn strangers_who_stall_or_speak_plaintext_keep_nobody_out() {
    let site = Site::new(2);
    let meshes = [&site.start(1), &site.start(2)];
    let mut strangers = Vec::new();
    for _ in 0..20 {
        strangers.push(TcpStream::connect(&site.addresses[&id(2)]).await.unwrap());
    }
    strangers[0].write_all(&[1; 100]).await.unwrap();
    let mut answer = Vec::new();
    strangers[0].read_to_end(&mut answer).await.ok();
    assert!(answer.len() <= 7, "at most a TLS alert");
    assert!(run_both(meshes, "s", [1, 2], greet).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn a_peer_must_use_ml_kem_and_own_the_key_that_it_shows() {
    let site = Site::new(2);
    let _mesh = site.start(2);
    let is_admitted = async |group, shown, owned| {
        let (shown, owned) = (tls_key(shown).public_key().unwrap().to_vec(), tls_key(owned));
        let stream =
            dial(&site.addresses[&id(2)], group, CertifiedKey::new(vec![shown.into()], owned))
                .await;
        // The mesh speaks first, once it has admitted a peer.
        match stream {
            Ok(mut stream) => stream.read_u64().await.is_ok(),
            Err(_) => false,
        }
    };
    assert!(is_admitted(backend::kx_group::X25519MLKEM768, 1, 1).await);
    assert!(!is_admitted(backend::kx_group::X25519, 1, 1).await);
    assert!(!is_admitted(backend::kx_group::X25519MLKEM768, 1, 9).await);
    assert!(!is_admitted(backend::kx_group::X25519MLKEM768, 9, 9).await);
}

fn tls_key(number: u8) -> Arc<dyn SigningKey> {
    let pkcs8 =
        PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, &[number; 32]).unwrap().to_pkcs8v1().unwrap();
    backend::sign::any_supported_type(&PrivatePkcs8KeyDer::from(pkcs8.as_ref()).into()).unwrap()
}

async fn dial(
    address: &str,
    group: &'static dyn SupportedKxGroup,
    key: CertifiedKey,
) -> std::io::Result<tokio_rustls::client::TlsStream<TcpStream>> {
    let provider = CryptoProvider { kx_groups: vec![group], ..backend::default_provider() };
    let config = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(TrustAnyone))
        .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(key.into())));
    let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
    connector.connect("localhost".try_into().unwrap(), TcpStream::connect(address).await?).await
}

#[derive(Debug)]
struct TrustAnyone;

type Verdict<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for TrustAnyone {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ML_DSA_65]
    }

    fn requires_raw_public_keys(&self) -> bool {
        true
    }
}
