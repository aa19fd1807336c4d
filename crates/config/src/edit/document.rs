//! TOML text, changed with its layout kept. A comment goes only with the line that it is on.

use std::ops::Range;

use toml_edit::{Array, ArrayOfTables, InlineTable, Item, Table, TableLike, Value};

use super::list;

const BOM: &str = "\u{feff}";
const CHECKED: &str = "only text that was checked is edited";

#[derive(Clone)]
pub struct Document {
    original: String,
    /// With no BOM and no carriage returns, both of which `toml_edit` would drop.
    plain: String,
}

impl Document {
    pub fn new(text: &str) -> Self {
        Self {
            original: text.to_owned(),
            plain: plain(text),
        }
    }

    pub fn plain(&self) -> &str {
        &self.plain
    }

    pub fn text(&self) -> String {
        if self.plain == plain(&self.original) {
            return self.original.clone();
        }
        let mut text = self.plain.clone();
        if self.original.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if self.original.starts_with(BOM) {
            text.insert_str(0, BOM);
        }
        text
    }

    /// The keys of a table at the top.
    pub fn keys(&self, table: &str) -> Vec<String> {
        let document = self.parse();
        let table = document.get(table).and_then(Item::as_table_like);
        let entries = table.into_iter().flat_map(TableLike::iter);
        entries.map(|(key, _)| key.to_owned()).collect()
    }

    pub fn get(&self, path: &[&str]) -> Option<Item> {
        find(&self.parse(), path).cloned()
    }

    /// Starts `[parent.key]` at the very end, so that closing comments stay with what they follow.
    /// An inline parent can't have such a child: it gets an inline one at the first change.
    pub fn add_table(&mut self, parent: &str, key: &str) {
        if self.parse().get(parent).is_some_and(Item::is_inline_table) {
            return;
        }
        while !self.plain.is_empty() && !self.plain.ends_with("\n\n") {
            self.plain.push('\n');
        }
        self.plain += &format!("[{parent}.{key}]\n");
    }

    pub fn set(&mut self, table: &[&str], key: &str, new: impl Into<Value>) {
        let new = new.into();
        self.change(table, |table| {
            match table.get_mut(key).and_then(Item::as_value_mut) {
                Some(old) if old.is_str() && old.as_str() == new.as_str() => {}
                Some(old) => {
                    let decor = old.decor().clone();
                    *old = new;
                    *old.decor_mut() = decor;
                }
                None => _ = table.insert(key, new.into()),
            }
        });
    }

    pub fn set_table(&mut self, table: &[&str], key: &str, new: Table) {
        self.remove(table, key);
        self.change(table, |table| _ = table.insert(key, new.into()));
    }

    pub fn extend<'a>(
        &mut self,
        table: &[&str],
        key: &str,
        texts: impl IntoIterator<Item = &'a str>,
    ) {
        self.change(table, |table| {
            let list = get_or_insert(table, key, Array::new().into());
            let list = list.as_value_mut().expect(CHECKED);
            // `approve = "writes"` is short for a list.
            if let Some(only) = list.as_str() {
                let mut whole = Array::from_iter([only]);
                *whole.decor_mut() = list.decor().clone();
                *list = whole.into();
            }
            for text in texts {
                list::push(list.as_array_mut().expect(CHECKED), text.into());
            }
        });
    }

    pub fn push_table(&mut self, table: &[&str], key: &str, new: Table) {
        self.change(table, |table| match table.get_mut(key) {
            Some(Item::ArrayOfTables(list)) => list.push(new),
            Some(list) => {
                let list = list.as_array_mut().expect(CHECKED);
                list::push(list, new.into_inline_table().into());
            }
            None => _ = table.insert(key, ArrayOfTables::from_iter([new]).into()),
        });
    }

    pub fn remove(&mut self, table: &[&str], key: &str) {
        match find(&self.parse(), table) {
            None => {}
            Some(Item::Table(parent)) => self.cut(parent.get(key).map(spans).unwrap_or_default()),
            _ => self.change(table, |table| _ = table.remove(key)),
        }
    }

    /// Removes the items of a list that `is_unwanted` picks by their index or text.
    pub fn remove_items(
        &mut self,
        table: &[&str],
        key: &str,
        is_unwanted: impl Fn(usize, Option<&str>) -> bool,
    ) {
        let (document, path) = (self.parse(), [table, &[key]].concat());
        if let Some(Item::ArrayOfTables(list)) = find(&document, &path) {
            let tables = list.iter().enumerate();
            let unwanted = tables.filter(|(index, _)| is_unwanted(*index, None));
            return self.cut(unwanted.flat_map(|(_, table)| table_spans(table)).collect());
        }
        let mut is_blank = false;
        self.change(table, |table| {
            let list = table
                .get_mut(key)
                .and_then(Item::as_array_mut)
                .expect(CHECKED);
            for index in (0..list.len()).rev() {
                if is_unwanted(index, list.get(index).and_then(Value::as_str)) {
                    list::remove(list, index);
                }
            }
            is_blank = list.is_empty() && !list::raw(Some(list.trailing())).contains('#');
        });
        if is_blank {
            self.remove(table, key);
        }
    }

    fn parse(&self) -> toml_edit::Document<String> {
        toml_edit::Document::parse(self.plain.clone()).expect(CHECKED)
    }

    fn change(&mut self, path: &[&str], change: impl FnOnce(&mut dyn TableLike)) {
        let mut document = self.parse().into_mut();
        change_below(document.as_item_mut(), path, change);
        self.plain = document.to_string();
    }

    /// Takes out the lines that `spans` touch, and the blank line before a header.
    fn cut(&mut self, mut spans: Vec<Range<usize>>) {
        spans.sort_by_key(|span| span.start);
        for span in spans.into_iter().rev() {
            let text = &mut self.plain;
            let mut start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
            let end = text[span.end..]
                .find('\n')
                .map_or(text.len(), |at| span.end + at + 1);
            if text[start..].trim_start().starts_with('[') && text[..start].ends_with("\n\n") {
                start -= 1;
            }
            text.replace_range(start..end, "");
            if start == 0 {
                *text = text.trim_start_matches('\n').to_owned();
            }
        }
    }
}

pub fn plain(text: &str) -> String {
    text.strip_prefix(BOM).unwrap_or(text).replace("\r\n", "\n")
}

fn find<'a>(document: &'a toml_edit::Document<String>, path: &[&str]) -> Option<&'a Item> {
    path.iter()
        .try_fold(document.as_item(), |item, key| item.get(key))
}

fn change_below(item: &mut Item, path: &[&str], change: impl FnOnce(&mut dyn TableLike)) {
    let table = item.as_table_like_mut().expect(CHECKED);
    let keys_before = table.len();
    match path {
        [] => change(table),
        [key, rest @ ..] => {
            let child = get_or_insert(table, key, InlineTable::new().into());
            change_below(child, rest, change);
        }
    }
    // The space before `}` belongs to whichever value was last. One line has no comments to lose.
    if let Some(inline) = item.as_inline_table_mut()
        && inline.len() != keys_before
        && !inline.to_string().contains('\n')
    {
        inline.fmt();
    }
}

fn get_or_insert<'a>(table: &'a mut dyn TableLike, key: &str, default: Item) -> &'a mut Item {
    if !table.contains_key(key) {
        // Unlike `entry`, this makes the item inline where the table is.
        table.insert(key, default);
    }
    table
        .get_mut(key)
        .expect("it is there or was just inserted")
}

/// Where the headers and values of `item` stand.
fn spans(item: &Item) -> Vec<Range<usize>> {
    match item {
        Item::Table(table) => table_spans(table),
        Item::ArrayOfTables(list) => list.iter().flat_map(table_spans).collect(),
        value => value.span().into_iter().collect(),
    }
}

fn table_spans(table: &Table) -> Vec<Range<usize>> {
    let header = table.span().filter(|_| !table.is_implicit());
    let header = header.map(|span| span.start..span.start);
    let values = table.iter().flat_map(|(_, item)| spans(item));
    header.into_iter().chain(values).collect()
}
