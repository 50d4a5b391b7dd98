//! A request as its approver sees it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tss_core::{Bytes, Digest, PartyId};

use crate::{
    Name, Roster, printable,
    request::{Action, Request},
};

/// How much of a message's head a person is shown.
const SHOWN_BYTES: usize = 2048;
const SHOWN_ROWS: usize = 30;

/// What is asked, by whom. Everything in it is covered by its id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// What to approve or deny.
    pub id: Digest,
    /// Who asks, as its link proved.
    pub requester: String,
    /// `sign`, `keygen`, `import`, `refresh`, `revive` or `reshare`.
    pub action: String,
    /// The name of the key.
    pub key: Name,
    /// The name of its scheme.
    pub scheme: String,
    /// Its fingerprint, unless it is still to be made.
    pub fingerprint: Option<Digest>,
    /// The threshold and the holders that it is to have.
    pub committee: Option<(usize, Vec<String>)>,
    /// What is to be signed.
    pub message: Option<Message>,
}

/// See [`Summary::message`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// ML-DSA's context string.
    pub context: Bytes,
    /// Its length in bytes.
    pub len: u64,
    /// The hash of all of it, as `sha256sum` prints it.
    pub sha256: [u8; 32],
    /// Its first [`HEAD_BYTES`](crate::HEAD_BYTES).
    pub head: Bytes,
}

impl Summary {
    pub(crate) fn new(roster: &Roster, requester: PartyId, request: &Request) -> Self {
        let Request { name, scheme, key, action } = request;
        let message = match action.clone() {
            Action::Sign { context, content } => {
                let (len, sha256, head) = (content.len, content.sha256, content.head);
                Some(Message { context, len, sha256, head })
            }
            _ => None,
        };
        Self {
            id: request.id(requester),
            requester: roster.name_of(requester),
            action: action.name().into(),
            key: name.clone(),
            scheme: scheme.clone(),
            fingerprint: *key,
            committee: action
                .new_committee()
                .map(|to| (to.threshold(), roster.names(to.holders()))),
            message,
        }
    }

    /// Labelled lines for a person, safe to print.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let mut lines = vec![("key", format!("{} ({})", self.key, self.scheme))];
        lines.extend(self.fingerprint.map(|digest| ("fingerprint", format!("{digest:.32}"))));
        if let Some((threshold, holders)) = &self.committee {
            lines.push(("holders", format!("any {threshold} of {}", holders.join(", "))));
        }
        let warning = match &*self.action {
            "import" => Some("the requester has the whole key"),
            "reshare" => Some("these holders will be able to sign without you"),
            "revive" => Some("if a cheater caused the retirement, this gives it another try"),
            _ => None,
        };
        lines.extend(warning.map(|text| ("warning", text.into())));
        lines.extend(self.message.iter().flat_map(Message::lines));
        lines
    }

    /// What a policy's command reads.
    pub fn to_json(&self) -> Value {
        let message = self.message.as_ref().map(|message| {
            let whole = (message.len == message.head.len() as u64).then_some(&*message.head);
            json!({
                "bytes": message.len,
                "sha256": hex::encode(message.sha256),
                "context": hex::encode(&message.context),
                "hex": whole.map(hex::encode),
                "text": whole.and_then(|bytes| str::from_utf8(bytes).ok()),
                "certificate": whole.and_then(tss_cert::describe),
            })
        });
        json!({
            "id": self.id.to_string(),
            "requester": self.requester,
            "action": self.action,
            "key": self.key,
            "scheme": self.scheme,
            "fingerprint": self.fingerprint.map(|digest| digest.to_string()),
            "threshold": self.committee.as_ref().map(|(threshold, _)| threshold),
            "holders": self.committee.as_ref().map(|(_, holders)| holders),
            "message": message,
        })
    }
}

impl Message {
    pub(crate) fn lines(&self) -> Vec<(&'static str, String)> {
        let mut lines =
            vec![("size", format!("{} bytes", self.len)), ("SHA-256", hex::encode(self.sha256))];
        if !self.context.is_empty() {
            lines.push(("context", hex::encode(&self.context)));
        }
        if self.len == self.head.len() as u64 {
            if let Some(certificate) = tss_cert::describe(&self.head) {
                lines.push(("content", "an X.509 certificate".into()));
                return [lines, certificate].concat();
            }
        } else if let [0x30, 0x80..=0xff, ..] = *self.head {
            lines.push(("warning", "this may be a certificate that is too long to show".into()));
        }
        // Many short lines would push the start off the screen.
        let rows = self.head.split_inclusive(|&byte| byte == b'\n').take(SHOWN_ROWS);
        let start = &self.head[..rows.map(<[u8]>::len).sum::<usize>().min(SHOWN_BYTES)];
        let text = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        // The cut may split the last character.
        let slack = if (start.len() as u64) < self.len { 3 } else { 0 };
        let shown = if text.len() + slack >= start.len() && !text.contains('\0') {
            let line = |line: &str| printable(&line.replace('\\', "\\\\"));
            lines.extend(text.split_terminator('\n').map(|text| ("text", line(text))));
            text.len()
        } else {
            let start = &start[..start.len().min(SHOWN_BYTES / 8)];
            lines.extend(start.chunks(32).map(|row| ("hex", hex::encode(row))));
            start.len()
        };
        if let rest @ 1.. = self.len - shown as u64 {
            lines.push(("warning", format!("{rest} more bytes are not shown: check the SHA-256")));
        }
        lines
    }
}
