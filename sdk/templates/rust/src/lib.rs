/// Greets people.
#[cubby_sdk::plugin]
mod plugin {
    /// Greets someone by name.
    #[tool(reads)]
    fn greet(
        /// Who to greet.
        name: String,
    ) -> String {
        format!("Hello, {name}!")
    }
}

#[cfg(test)]
mod tests {
    use cubby_sdk::{json, testing};

    use super::plugin::Plugin;

    #[test]
    fn greets_by_name() {
        let greeting = testing::call_text::<Plugin>("greet", json!({"name": "Ada"}));
        assert_eq!(greeting.unwrap(), "Hello, Ada!");
    }
}
