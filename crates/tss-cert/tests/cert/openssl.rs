//! The `openssl` program, in a directory of its own.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use tempfile::TempDir;

static PROGRAM: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/openssl/bin/openssl");
    let chosen = env::var_os("TSS_OPENSSL").map(PathBuf::from);
    let program = chosen.or(installed.exists().then_some(installed)).unwrap_or("openssl".into());
    let problem = match Command::new(&program).args(["list", "-signature-algorithms"]).output() {
        Ok(list) if String::from_utf8_lossy(&list.stdout).contains("ML-DSA") => return Ok(program),
        Ok(_) => "it lacks ML-DSA".into(),
        Err(error) => error.to_string(),
    };
    Err(format!(
        "{}: {problem}; run `make test-setup`, or set TSS_OPENSSL to OpenSSL 3.5 or later",
        program.display()
    ))
});

pub(crate) struct OpenSsl(TempDir);

impl OpenSsl {
    pub(crate) fn new() -> Self {
        let openssl = Self(TempDir::new().unwrap());
        // The system's configuration would add extensions of its own.
        openssl.write("config", "[req]\ndistinguished_name = name\n[name]\n");
        openssl
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// Runs the words of `command`, and then `more` as they are. Returns the output or the errors.
    pub(crate) fn attempt(&self, command: &str, more: &[&str]) -> Result<Vec<u8>, String> {
        let mut process = Command::new(PROGRAM.as_ref().unwrap_or_else(|error| panic!("{error}")));
        process.current_dir(&self.0).env("OPENSSL_CONF", self.0.path().join("config"));
        let output = process.args(command.split_whitespace()).args(more).output().unwrap();
        let errors = || String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() { Ok(output.stdout) } else { Err(errors()) }
    }

    #[track_caller]
    pub(crate) fn bytes(&self, command: &str) -> Vec<u8> {
        self.attempt(command, &[]).expect(command)
    }

    #[track_caller]
    pub(crate) fn text(&self, command: &str) -> String {
        String::from_utf8(self.bytes(command)).unwrap()
    }

    /// Makes the file `key`, for an algorithm such as `ED25519`, `EC:P-256` or `RSA:2048`.
    pub(crate) fn generate(&self, key: &str) {
        let options = match key.split_once(':') {
            Some(("EC", curve)) => format!("EC -pkeyopt ec_paramgen_curve:{curve}"),
            Some((rsa, bits)) => format!("{rsa} -pkeyopt rsa_keygen_bits:{bits}"),
            None => key.into(),
        };
        self.bytes(&format!("genpkey -out key -algorithm {options}"));
    }
}
