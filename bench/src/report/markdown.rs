//! Markdown tables that also line up in a terminal.

pub struct Table {
    title: String,
    /// The first is the header.
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        title: impl Into<String>,
        header: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            title: title.into(),
            rows: vec![header.into_iter().map(Into::into).collect()],
        }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Leaves out empty columns, and is none if all are. Columns of numbers align right.
    pub fn render(&self) -> Option<String> {
        let mut lines = vec![String::from("|"); self.rows.len() + 1];
        let mut has_content = false;
        for column in 0..self.rows[0].len() {
            let cells: Vec<&str> = self.rows.iter().map(|row| row[column].as_str()).collect();
            let mut filled = cells[1..].iter().filter(|cell| !cell.is_empty()).peekable();
            if filled.peek().is_none() {
                continue;
            }
            has_content = true;
            let is_numeric = filled.all(|cell| cell.starts_with(|c: char| c.is_ascii_digit()));
            let width = cells.iter().map(|cell| cell.len()).fold(3, usize::max);
            let rule = "-".repeat(width - 1) + if is_numeric { ":" } else { "-" };
            let cells = [cells[0], &rule]
                .into_iter()
                .chain(cells[1..].iter().copied());
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &if is_numeric {
                    format!(" {cell:>width$} |")
                } else {
                    format!(" {cell:width$} |")
                };
            }
        }
        has_content.then(|| format!("## {}\n\n{}\n", self.title, lines.join("\n")))
    }
}

/// About three significant digits.
pub fn number(value: f64) -> String {
    let decimals = match value {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}")
}
