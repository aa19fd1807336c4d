//! The `time` and `finance` plugins, as a client sees them.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::json;

use crate::support::Sandbox;

#[test]
fn time_reads_the_real_clock() {
    let mut client = Sandbox::new().install("time").serve();
    let before = Timestamp::now().as_second();
    let result = client.call("time_get_current_time", json!({"timezone": "Asia/Kolkata"}));
    let datetime = result["structuredContent"]["datetime"].as_str().unwrap();
    assert!(datetime.ends_with("+05:30"), "{datetime}");
    let told = datetime.parse::<Timestamp>().unwrap().as_second();
    assert!(
        (before..=Timestamp::now().as_second()).contains(&told),
        "{datetime}"
    );
}

#[test]
fn time_names_the_granted_local_zone() {
    let sandbox = Sandbox::new().install("time");
    let names_it = || {
        sandbox
            .serve()
            .result("tools/list", json!({}))
            .to_string()
            .contains("'Europe/Warsaw'")
    };
    assert!(!names_it());
    sandbox.config("[plugins.time]\nenv = { TZ = 'Europe/Warsaw' }");
    assert!(names_it());
}

#[test]
fn finance_computes_and_draws() {
    let mut client = Sandbox::new().install("finance").serve();
    let deposit = json!({"principal": 1000, "rate": 5, "years": 10});
    let growth = client.call("finance_compound_interest", deposit.clone());
    assert_eq!(
        growth["structuredContent"],
        json!({"balance": 1628.89, "interest": 628.89})
    );
    let chart = client.call("finance_growth_chart", deposit);
    let image = BASE64_STANDARD
        .decode(chart["content"][1]["data"].as_str().unwrap())
        .unwrap();
    assert!(image.starts_with(b"\x89PNG"));
    let error = client.fails(
        "finance_growth_chart",
        json!({"principal": 1, "rate": 5, "years": 201}),
    );
    assert!(error.contains("years"), "{error}");
}

#[test]
fn finance_reports_its_progress() {
    let mut client = Sandbox::new().install("finance").serve();
    let arguments =
        json!({"principal": 1000, "rate": 0, "years": 3, "volatility": 0, "trials": 10});
    let params = json!({"name": "finance_savings_report", "arguments": arguments, "_meta": {"progressToken": "p"}});
    let report = client.result("tools/call", params);
    assert_eq!(report["structuredContent"]["years"][2]["median"], 1000.0);
    assert_eq!(
        client.incoming("notifications/progress")["params"]["total"].as_f64(),
        Some(3.0)
    );
}

#[test]
fn finance_serves_rates_a_prompt_and_completion() {
    let mut client = Sandbox::new().install("finance").serve();
    let rate = client.result("resources/read", json!({"uri": "finance://rates/JP"}));
    let rate = rate["contents"][0]["text"].as_str().unwrap();
    assert!(rate.starts_with("Japan"), "{rate}");

    let arguments = json!({"goal": "a boat", "country": "JP"});
    let plan = client.result(
        "prompts/get",
        json!({"name": "finance_savings_plan", "arguments": arguments}),
    );
    assert!(
        plan["messages"][0]["content"]["text"]
            .as_str()
            .unwrap()
            .contains(rate)
    );

    let template = json!({"type": "ref/resource", "uri": "finance://rates/{country}"});
    let found = client.result(
        "completion/complete",
        json!({"ref": template, "argument": {"name": "country", "value": "c"}}),
    );
    assert_eq!(found["completion"]["values"], json!(["CA", "CH"]));
}
