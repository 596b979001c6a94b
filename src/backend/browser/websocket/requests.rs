//! Answers the requests that a page makes on its socket.

use crate::{
    backend::browser::{
        contract::{PageReply, PageRequest},
        http::Port,
        normalization::Comparison,
        sessions::AuthenticatedSession,
    },
    blocking,
    error::{Code, Result, contain_panic, refuse},
    local::{extension_secret::ExtensionSecret, secret::random_id},
};

/// The handshake in which each end proves that it knows the extension's secret. A proof covers the port, so a program
/// on another port cannot relay it.
pub struct RequestHandler {
    pub port: Port,
    pub session: AuthenticatedSession,
    /// The secret, and the nonces of the page and of the bridge.
    challenge: Option<(ExtensionSecret, [String; 2])>,
}

impl RequestHandler {
    pub fn new(port: Port, session: AuthenticatedSession) -> Self {
        Self { port, session, challenge: None }
    }

    pub async fn handle(&mut self, request: PageRequest) -> Result<PageReply> {
        match request {
            PageRequest::Challenge { nonce } => {
                self.port.hub.query(|tabs, _| tabs.set_unproven_extension(true));
                let secret = ExtensionSecret::read(&self.port.extension_secret_file)
                    .map_err(|_| Code::PairingRequired.because("This bridge has no extension secret."))?;
                let nonces = [nonce, random_id()];
                let proof = secret.sign(&self.format_statement("bridge", &nonces));
                let reply = PageReply { proof: Some(proof), nonce: Some(nonces[1].clone()), text: None };
                self.challenge = Some((secret, nonces));
                Ok(reply)
            }
            PageRequest::Prove { proof } => {
                let challenge = self.challenge.take();
                if !challenge
                    .is_some_and(|(secret, nonces)| secret.verify(&self.format_statement("page", &nonces), &proof))
                {
                    refuse!(PairingRequired, "The proof does not match this bridge's extension secret.");
                }
                self.session.is_verified = true;
                self.port.hub.query(|tabs, _| tabs.set_unproven_extension(false));
                Ok(PageReply::default())
            }
            PageRequest::GetTrueText { source_text, displayed_text } => {
                let derive = async move {
                    blocking::offload_if_large(source_text.len() + displayed_text.len()).await;
                    Ok(Comparison::new(&source_text, &displayed_text).map_edits_to_source().into_owned())
                };
                let text = blocking::run_offloadable(contain_panic(derive)).await?;
                Ok(PageReply { text: Some(text), ..PageReply::default() })
            }
        }
    }

    fn format_statement(&self, role: &str, [page_nonce, bridge_nonce]: &[String; 2]) -> String {
        let AuthenticatedSession { origin, session_id, .. } = &self.session;
        let port = self.port.number.to_string();
        crate::json::to_string(&[role, origin.as_str(), &port, session_id, page_nonce, bridge_nonce])
    }
}
