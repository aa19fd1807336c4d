//! A tour of what a plugin can serve: tools, an image, a task, resources, a prompt and completion.

mod chart;
mod deposit;
mod rates;
mod simulation;

/// Works out how savings grow.
#[cubby_sdk::plugin(
    instructions = "The rates under finance://rates are made-up examples. Never present them as real."
)]
mod finance {
    use cubby_sdk::{Content, Output, Result, Typing, context};

    use crate::{
        chart,
        deposit::{Deposit, Growth},
        rates,
        simulation::{Report, Simulation},
    };

    /// What a deposit grows to with compound interest.
    #[tool(reads, title = "Compound interest")]
    fn compound_interest(
        #[serde(flatten)] deposit: Deposit,
        /// How often interest is added: 12 for monthly.
        #[default(1)]
        #[schemars(range(min = 1, max = 366))]
        times_per_year: u16,
    ) -> Result<Growth> {
        deposit.growth(deposit.years, times_per_year)
    }

    /// Draws a deposit's balance, year by year, as a bar chart.
    #[tool(reads, title = "Growth chart")]
    fn growth_chart(#[serde(flatten)] deposit: Deposit) -> Result<Output> {
        let balances = (0..=deposit.years)
            .map(|year| Ok(deposit.growth(year, 1)?.balance))
            .collect::<Result<Vec<_>>>()?;
        let (first, last, years) = (balances[0], balances[balances.len() - 1], deposit.years);
        let caption = format!(
            "The balance at the end of each year, from {first:.2} to {last:.2} in year {years}."
        );
        Ok(Output::text(caption).with(Content::image("image/png", chart::bars(&balances)?)))
    }

    /// Simulates an investment whose return varies from year to year, and reports the range of
    /// outcomes for each year. Many trials take a while.
    #[tool(reads, title = "Savings report", task = optional)]
    fn savings_report(
        #[serde(flatten)] deposit: Deposit,
        /// The standard deviation of the yearly log return, in percent.
        #[default(15.0)]
        #[schemars(range(min = 0, max = 100))]
        volatility: f64,
        /// How many futures to simulate.
        #[default(100_000)]
        #[schemars(range(min = 1, max = 10_000_000))]
        trials: u32,
    ) -> Result<Report> {
        let mut simulation = Simulation::new(&deposit, volatility, trials);
        let years = (1..=deposit.years).map(|year| {
            let outcome = simulation.advance(year);
            context::progress(
                year.into(),
                Some(deposit.years.into()),
                Some(&format!("Simulated year {year}")),
            );
            outcome
        });
        Ok(Report {
            years: years.collect::<Result<_>>()?,
        })
    }

    /// Made-up example rates of every country that has any.
    #[resource("finance://rates", title = "Example rates", mime_type = "text/plain")]
    fn rates() -> String {
        rates::ALL
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// A made-up example of a country's savings rate.
    #[resource(
        "finance://rates/{country}",
        title = "A country's example rate",
        mime_type = "text/plain"
    )]
    fn rate(#[complete(countries)] country: String) -> Result<String> {
        Ok(rates::find(&country)?.to_string())
    }

    /// Plans how to reach a savings goal.
    #[prompt(title = "Savings plan")]
    fn savings_plan(
        /// What you are saving for, and how much it costs.
        goal: String,
        /// How many years you have.
        #[default(10)]
        years: u16,
        /// Where you save, for an example rate.
        #[complete(countries)]
        country: Option<String>,
    ) -> Result<String> {
        let rate = match country {
            Some(country) => format!(
                "Unless I give you a rate, use this one. {}",
                rates::find(&country)?
            ),
            None => "Ask me what interest rate I can get.".to_owned(),
        };
        Ok(format!(
            "Help me save for this within {years} years: {goal}\n{rate}\n\
             Find the deposit that I need with the compound interest tool, and chart its growth."
        ))
    }

    fn countries(typing: &Typing) -> Result<Vec<String>> {
        Ok(typing.matching(rates::ALL.iter().map(|rate| rate.code)))
    }
}

#[cfg(test)]
mod tests;
