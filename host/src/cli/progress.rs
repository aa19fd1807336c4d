//! What shows on a terminal while a command works, until it is dropped.

use std::time::Duration;

use cubby_model::text::shorten;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output;

pub fn spinner(message: String) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(message)
        .with_finish(ProgressFinish::AndClear);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}

pub fn download(name: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("Fetching {msg} {bar:30} {bytes} of {total_bytes}");
    let bar = ProgressBar::no_length()
        .with_style(style.expect("the template is well formed"))
        .with_message(output::one_line(name))
        .with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}

/// Shows `title`, and beside it each step that the result is told of. With no terminal to redraw,
/// each is a line.
pub fn steps(title: String) -> impl Fn(&str) + Sync {
    let title = output::one_line(&title);
    let spinner = spinner(title.clone());
    if spinner.is_hidden() {
        output::note(&title);
    }
    move |step| {
        let step = output::one_line(&shorten(step, 200));
        match spinner.is_hidden() {
            true => output::note(format_args!("  {step}")),
            false => spinner.set_message(format!("{title}: {step}")),
        }
    }
}
