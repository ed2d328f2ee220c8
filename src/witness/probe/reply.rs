//! What a request can come to, and what that says of an apiserver.

use hyper::StatusCode;

use crate::bytes::Text;
use crate::detect::{Answer, check_names};

#[derive(Debug)]
pub(super) enum Failure {
    Refused,
    /// The connection ended before the answer, as it does when its server dies.
    Broken(String),
    /// The connection stands, and the answer has not come.
    Late(String),
    Unreachable(String),
    /// Whatever is there cannot be believed to be the apiserver.
    Unusable(String),
}

/// Reads the response of `/readyz` or `/livez`. A redirect is not followed.
pub(super) fn answer(status: StatusCode, body: &[u8]) -> Result<Answer, Failure> {
    let lines = || body.split(|&byte| byte == b'\n');
    match status.as_u16() {
        200 if body.trim_ascii() == b"ok" || lines().any(|line| line.begins("[+]")) => {
            Ok(Answer::Ready)
        }
        200 => Err(Failure::Unusable(
            "it answers, but not as an apiserver does".to_owned(),
        )),
        401 | 403 | 429 => Ok(Answer::Withheld),
        500.. => {
            let failed = lines().filter_map(|line| Some(line.skip("[-]")?.until(b' ')));
            Ok(Answer::Unready(check_names(failed)))
        }
        _ => Err(Failure::Unusable(format!(
            "it answers with status {status}"
        ))),
    }
}
