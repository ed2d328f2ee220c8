//! Who calls the apiserver.

use fastrand::Rng;

/// Each has its own pair of `user` and `user_agent` labels.
pub const CLIENTS: usize = 500;
const NODES: u32 = 300;
const PEOPLE: u32 = 40;
const TOOLS: [&str; 4] = ["kubectl", "helm", "k9s", "terraform"];

pub struct Client {
    /// The JSON of the field `user`.
    pub user: String,
    pub user_label: String,
    /// The user agent without its version.
    pub program: String,
    pub address: String,
    /// Why the authorizer allows its requests.
    pub reason: String,
}

impl Client {
    /// The first stands for all nodes, the next few for people with one tool, and the rest are service accounts.
    pub fn numbered(number: usize, random: &mut Rng) -> Self {
        match number.checked_sub(1) {
            None => Self::node(random.u32(..NODES)),
            Some(tool) if tool < TOOLS.len() => Self::person(random.u32(..PEOPLE), TOOLS[tool]),
            Some(_) => Self::service_account(number),
        }
    }

    /// One whose credentials are refused.
    pub fn stranger(address: String) -> Self {
        Self {
            user: "{}".into(),
            user_label: "unknown".into(),
            program: "kubelet".into(),
            address,
            reason: String::new(),
        }
    }

    fn node(number: u32) -> Self {
        Self {
            user: format!(
                r#"{{"username":"system:node:worker-{number}","groups":["system:nodes","system:authenticated"]}}"#
            ),
            user_label: "system:node".into(),
            program: "kubelet".into(),
            address: format!("10.0.{}.{}", number / 250, number % 250 + 1),
            reason: String::new(),
        }
    }

    fn person(number: u32, tool: &str) -> Self {
        Self {
            user: format!(
                r#"{{"username":"person-{number}@example.com","groups":["developers","system:authenticated"]}}"#
            ),
            user_label: "__hidden__".into(),
            program: tool.into(),
            address: format!("198.51.100.{}", number + 1),
            reason: allowed_by("developers", "Group", "developers"),
        }
    }

    fn service_account(number: usize) -> Self {
        let (namespace, name) = (
            format!("team-{}", number % 60),
            format!("operator-{number}"),
        );
        let user_label = format!("system:serviceaccount:{namespace}:{name}");
        Self {
            user: format!(
                r#"{{"username":"{user_label}","uid":"{number:08x}-4e82-4b98-a6f6-2dfbead0f4fb","groups":["system:serviceaccounts","system:serviceaccounts:{namespace}","system:authenticated"]}}"#
            ),
            user_label,
            address: format!("10.244.{}.{}", number / 250, number % 250 + 1),
            reason: allowed_by(&name, "ServiceAccount", &format!("{name}/{namespace}")),
            program: name,
        }
    }
}

fn allowed_by(role: &str, kind: &str, subject: &str) -> String {
    format!(
        r#"RBAC: allowed by ClusterRoleBinding \"{role}\" of ClusterRole \"{role}\" to {kind} \"{subject}\""#
    )
}
