//! TLS 1.3 with raw public keys (RFC 7250) that the roster pins, and X25519MLKEM768 only.

use std::{collections::HashMap, io, net::Ipv4Addr, sync::Arc};

use aws_lc_rs::signature::{KeyPair, ML_DSA_65_SIGNING, PqdsaKeyPair};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, ServerConfig,
    SignatureScheme,
    client::{
        AlwaysResolvesClientRawPublicKeys, Resumption,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{CryptoProvider, WebPkiSupportedAlgorithms, aws_lc_rs as backend},
    pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime},
    server::{
        AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage,
        danger::{ClientCertVerified, ClientCertVerifier},
    },
    sign::CertifiedKey,
    version::TLS13,
};
use tokio_rustls::{TlsAcceptor, TlsConnector, TlsStream};
use tss_core::{Error, Identity, PartyId, PublicIdentity, Result, Seat};

use crate::Pipe;

/// Names the version of the framing.
const ALPN: &[u8] = b"tss/1";

pub(crate) type Stream = TlsStream<Box<dyn Pipe>>;

/// The public half of `identity`, for the roster.
pub fn public_identity(identity: &Identity) -> PublicIdentity {
    PublicIdentity::from_bytes(key_pair(identity).public_key().as_ref()).expect("an ML-DSA-65 key")
}

fn key_pair(identity: &Identity) -> PqdsaKeyPair {
    PqdsaKeyPair::from_seed(&ML_DSA_65_SIGNING, identity.0.expose()).expect("any seed is valid")
}

/// One machine's side of every handshake. The lower id of a pair dials.
pub(crate) struct Tls {
    provider: Arc<CryptoProvider>,
    key: Arc<CertifiedKey>,
    /// The SPKI of each party.
    pins: HashMap<PartyId, Vec<u8>>,
    dialers: Arc<Pins>,
    acceptor: TlsAcceptor,
}

impl Tls {
    pub(crate) fn new(seat: &Seat) -> Result<Self> {
        if *seat.roster.identity(seat.id)? != public_identity(&seat.identity) {
            return Err(Error::misuse(format!(
                "the roster lists another identity for party {}",
                seat.id
            )));
        }
        let tls = Self::configure(seat).map_err(|error| Error::misuse(format!("TLS: {error}")))?;
        let mut owners = HashMap::new();
        for &id in seat.roster.identities.keys() {
            if let Some(other) = owners.insert(&tls.pins[&id], id) {
                return Err(Error::misuse(format!(
                    "parties {other} and {id} have the same identity"
                )));
            }
        }
        Ok(tls)
    }

    fn configure(seat: &Seat) -> Result<Self, Box<dyn std::error::Error>> {
        let kx_groups = vec![backend::kx_group::X25519MLKEM768];
        let provider = Arc::new(CryptoProvider { kx_groups, ..backend::default_provider() });
        let pkcs8 = key_pair(&seat.identity).to_pkcs8v1()?;
        let key =
            backend::sign::any_supported_type(&PrivatePkcs8KeyDer::from(pkcs8.as_ref()).into())?;
        let spki = key.public_key().ok_or("the key has no public half")?.to_vec();

        // Every identity has the same algorithm, so their SPKIs differ only in the key at the end.
        let prefix = &spki[..spki.len() - PublicIdentity::LEN];
        let pin = |(&id, key): (&PartyId, &PublicIdentity)| (id, [prefix, key.as_bytes()].concat());
        let pins: HashMap<_, _> = seat.roster.identities.iter().map(pin).collect();
        let dialers = Pins::new(&provider, pins.iter().filter(|(id, _)| **id < seat.id));
        let key = Arc::new(CertifiedKey::new(vec![spki.into()], key));

        let mut server = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&[&TLS13])?
            .with_client_cert_verifier(dialers.clone())
            .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(key.clone())));
        server.alpn_protocols = vec![ALPN.into()];
        server.session_storage = Arc::new(NoServerSessionStorage {});
        server.send_tls13_tickets = 0;
        Ok(Self { provider, key, pins, dialers, acceptor: Arc::new(server).into() })
    }

    pub(crate) async fn connect(&self, peer: PartyId, pipe: Box<dyn Pipe>) -> io::Result<Stream> {
        let mut client = ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&TLS13])
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Pins::new(
                &self.provider,
                self.pins.get_key_value(&peer),
            ))
            .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(
                self.key.clone(),
            )));
        client.alpn_protocols = vec![ALPN.into()];
        client.resumption = Resumption::disabled();

        // The key is pinned, so the name means nothing. An address keeps it out of the handshake.
        let name = ServerName::from(Ipv4Addr::UNSPECIFIED);
        let stream =
            TlsConnector::from(Arc::new(client)).connect(name, pipe).await.map_err(explain)?;
        Ok(stream.into())
    }

    pub(crate) async fn accept(&self, pipe: Box<dyn Pipe>) -> io::Result<(PartyId, Stream)> {
        let stream = self.acceptor.accept(pipe).await.map_err(explain)?;
        let key = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
        let peer = self.dialers.find(key.ok_or(io::ErrorKind::PermissionDenied)?);
        Ok((peer.map_err(io::Error::other)?, stream.into()))
    }
}

/// Says in plain words what the two failures that an operator can mend mean.
pub(crate) fn explain(error: io::Error) -> io::Error {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(_)) => {
            io::Error::other("its identity is not the one in the roster")
        }
        Some(rustls::Error::AlertReceived(rustls::AlertDescription::AccessDenied)) => {
            io::Error::other("it does not accept our identity")
        }
        _ => error,
    }
}

/// Accepts exactly these keys.
#[derive(Debug)]
struct Pins {
    owners: HashMap<Vec<u8>, PartyId>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Pins {
    fn new<'a>(
        provider: &CryptoProvider,
        pins: impl IntoIterator<Item = (&'a PartyId, &'a Vec<u8>)>,
    ) -> Arc<Self> {
        let owners = pins.into_iter().map(|(&id, spki)| (spki.clone(), id)).collect();
        Arc::new(Self { owners, algorithms: provider.signature_verification_algorithms })
    }

    fn find(&self, key: &CertificateDer<'_>) -> Result<PartyId, rustls::Error> {
        let owner = self.owners.get(key.as_ref()).copied();
        owner.ok_or(CertificateError::ApplicationVerificationFailure.into())
    }
}

/// The methods that rustls asks of both kinds of verifier.
macro_rules! verify_raw_ml_dsa_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            Err(rustls::PeerIncompatible::Tls12NotOffered.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            key: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, rustls::Error> {
            let key = &key.as_ref().into();
            rustls::crypto::verify_tls13_signature_with_raw_key(
                message,
                key,
                signature,
                &self.algorithms,
            )
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ML_DSA_65]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for Pins {
    fn verify_server_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        self.find(key).map(|_| ServerCertVerified::assertion())
    }

    verify_raw_ml_dsa_signatures!();
}

impl ClientCertVerifier for Pins {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        self.find(key).map(|_| ClientCertVerified::assertion())
    }

    verify_raw_ml_dsa_signatures!();
}
