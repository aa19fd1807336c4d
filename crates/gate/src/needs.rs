//! What a plugin says it needs, beside what it is granted.

use cubby_catalog::Plugin;
use cubby_config::{NetRule, Origin, PluginConfig};
use cubby_model::{Access, Credential, PluginName, Refusal, Remedy};

/// The usual port, if `net` asks for one server of the user's choice, as `tcp://HOST:5432` does.
pub fn port_of_chosen_host(net: &str) -> Option<&str> {
    net.strip_prefix("tcp://HOST:")
}

pub fn is_met(access: &Access, config: &PluginConfig) -> bool {
    let files = &config.files;
    let reaches = |net: &str| {
        let wanted = net.parse::<NetRule>();
        wanted.is_ok_and(|wanted| config.net.iter().any(|grant| grant.covers(&wanted)))
    };
    match access {
        Access::ReadFiles => files.grant_any(),
        Access::WriteFiles => !files.write.is_empty(),
        // It asks for whichever hosts the user likes, and the user has chosen some.
        Access::Net(net) if net == "*" => !config.net.is_empty(),
        Access::Net(net) if port_of_chosen_host(net).is_some() => {
            config.net.iter().any(NetRule::is_tcp)
        }
        Access::Net(net) => reaches(net),
        Access::Env(name) => config.env.contains_key(name),
        Access::Credential(credential) => {
            let is_for = |origin| {
                config.credentials.iter().any(|rule| rule.net == origin)
                    || config.account.iter().any(|rule| rule.net == origin)
            };
            let is_reached = |origin| config.net.iter().any(|grant| grant.matches(&origin));
            let origin = credential.net.parse::<Origin>();
            origin.is_ok_and(|origin| is_for(origin.clone()) && is_reached(origin))
        }
        Access::Sampling => config.client.sampling,
        Access::Roots => config.client.roots,
        Access::Other(_) => false,
    }
}

/// What a `net` entry lets a plugin do. Goes on from "it may".
pub fn use_of_net(entry: &str) -> String {
    match entry.parse::<NetRule>() {
        Ok(rule) if rule.names_unsafe_method() => {
            format!(
                "send {}, even from a tool that only reads",
                rule.to_string().replacen(' ', " to ", 1)
            )
        }
        _ => format!("connect to {entry}"),
    }
}

/// The `cubby allow` command that meets the need, if one does. The user fills in words in capitals.
pub fn line(plugin: &PluginName, access: &Access) -> Option<String> {
    refusal(access).line(plugin)
}

/// What a plugin may not do while the need is unmet, and what meets it.
pub fn refusal(access: &Access) -> Refusal {
    let allowable = |action: &str, flag, value: &str| {
        Refusal::allowable(format!("{action}, which it says it needs"), flag, value)
    };
    match access {
        Access::ReadFiles => allowable("read files", "--read", "FOLDER"),
        Access::WriteFiles => allowable("write files", "--write", "FOLDER"),
        Access::Net(net) => allowable(&use_of_net(net), "--net", net),
        Access::Env(name) => allowable(&format!("read ${name}"), "--env", &format!("{name}=VALUE")),
        Access::Sampling => allowable("use the client's model", "--client", "sampling"),
        Access::Roots => allowable("see the client's roots", "--client", "roots"),
        Access::Credential(Credential { net, .. }) => {
            allowable(&format!("sign in to {net}"), "--credential", net)
        }
        Access::Other(_) => Refusal::never(
            "have a kind of access that it says it needs".to_owned(),
            "This version of cubby does not know that kind.",
        ),
    }
}

/// The plugin's required needs that are not met, less those that a refusal has `told` of already.
pub(super) fn unmet(plugin: &Plugin, told: &[Refusal]) -> Vec<Refusal> {
    const MAX_TOLD: usize = 8;
    let needs = plugin.listing.manifest.needs.iter();
    needs
        .filter(|need| !need.optional && !is_met(&need.access, &plugin.config))
        .map(|need| refusal(&need.access))
        .filter(|need| !told.iter().any(|told| meets(&told.remedy, &need.remedy)))
        .take(MAX_TOLD)
        .collect()
}

fn meets(remedy: &Remedy, need: &Remedy) -> bool {
    match (remedy, need) {
        (
            Remedy::Allow { flag, value },
            Remedy::Allow {
                flag: needed,
                value: wanted,
            },
        ) => {
            let is_open =
                matches!(&**wanted, "FOLDER" | "*") || port_of_chosen_host(wanted).is_some();
            flag == needed && (value == wanted || is_open)
        }
        _ => false,
    }
}
