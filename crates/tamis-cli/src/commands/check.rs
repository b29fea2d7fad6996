//! `tamis check` and `tamis get`, which differ only in what they print.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use tamis::Filter;
use tamis::binding::CheckedFilter;

use crate::Outcome;
use crate::console::{self, ClosedPipe, RowPrinter};
use crate::filter_file::Access;
use crate::input::{InputArgs, Keys, Piece, Purpose};

/// Print the lines whose keys may be in a filter
///
/// Keys are read by the rules that the filter was built with. The exit status is 0 if a line was
/// selected and 1 if none was.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis check denied.tamis visitors.txt
  tamis check --subdomains denied.tamis queries.jsonl.gz --column query
  tamis check customers.tamis orders.csv --column customer_id > candidates.csv
  echo free-prizes.example | tamis check -q denied.tamis && echo denied")]
pub struct Args {
    #[command(flatten)]
    choice: Choice,

    #[command(flatten)]
    query: Query,
}

/// Print the lines whose keys may be in a filter, each with its value
///
/// A key that was put in always gets its own value. Any other key gets none, except at the filter's
/// false-positive rate, and then a valid one.
///
/// A line gains a tab and the value, a table the column `value`, and a JSON object the field
/// `tamis_value`. The exit status is 0 if a line was printed and 1 if none was.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tamis build ads.txt malware.txt --label-inputs -o lists.tamis
  echo free-prizes.example | tamis get lists.tamis
  tamis get lists.tamis queries.csv --column query > blocked.csv")]
pub struct GetArgs {
    /// In a table, put no ' before a text that a spreadsheet would run, such as =A1, @ann or +33 1
    #[arg(long)]
    allow_formulas: bool,

    #[command(flatten)]
    query: Query,
}

#[derive(clap::Args, Default)]
struct Choice {
    /// Select the other lines: those certainly not in the filter, and blank ones
    ///
    /// That leaves out the absent keys that pass by chance. To keep every new line, use `dedup --state`.
    #[arg(short = 'v', long)]
    invert_match: bool,

    /// Print only the number of selected lines
    #[arg(short, long)]
    count: bool,

    /// Print nothing, and stop at the first selected line
    #[arg(short, long)]
    quiet: bool,

    #[arg(skip)]
    prints_values: bool,

    #[arg(skip)]
    allows_formulas: bool,
}

#[derive(clap::Args)]
struct Query {
    /// The filter
    file: PathBuf,

    /// Also match a domain name if a name above it, other than a top-level one, is in the filter
    #[arg(long)]
    subdomains: bool,

    #[command(flatten)]
    access: Access,

    /// The most threads to use on long files [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    #[command(flatten)]
    input: InputArgs,
}

/// Which rows are wanted, and whether their text is.
struct Question<'a> {
    filter: &'a CheckedFilter,
    is_inverted: bool,
    prints_rows: bool,
    prints_values: bool,
}

/// The rows of one batch that were selected.
#[derive(Default)]
struct Selection {
    answers: Vec<bool>,
    values: Vec<Option<u32>>,
    count: u64,
    text: Vec<u8>,
}

impl Question<'_> {
    fn select(&self, keys: Keys, selection: &mut Selection) {
        let Selection {
            answers,
            values,
            count,
            text,
        } = selection;
        text.clear();
        if self.prints_values {
            values.resize(keys.hashes.len(), None);
            (self.filter.get_hashed(keys.hasher, keys.hashes, values)).expect("it has values");
            *count = keys.write_with_values(values, self.filter.labels(), text) as u64;
            return;
        }
        answers.resize(keys.hashes.len(), false);
        self.filter
            .contains_hashed(keys.hasher, keys.hashes, answers);
        let rows = keys.answered(answers);
        let rows = rows.filter(|(_, answer)| answer.unwrap_or(false) != self.is_inverted);
        *count = match self.prints_rows {
            true => rows.map(|(row, _)| row.write_to(text)).count(),
            false => rows.count(),
        } as u64;
    }
}

pub fn run(args: Args) -> Result<Outcome> {
    ask(args.query, args.choice)
}

pub fn get(args: GetArgs) -> Result<Outcome> {
    let choice = Choice {
        prints_values: true,
        allows_formulas: args.allow_formulas,
        ..Choice::default()
    };
    ask(args.query, choice)
}

fn ask(args: Query, choice: Choice) -> Result<Outcome> {
    let prints_rows = !choice.count && !choice.quiet;
    let filter = match choice.prints_values {
        true => args.access.load_with_values(&args.file)?,
        false => args.access.load_to_ask(&args.file)?,
    };
    let hasher = match args.subdomains {
        true => filter.hasher_for_subdomains().with_context(|| {
            let name = args.file.display();
            format!("{name}: --subdomains needs a filter built with --keys domain")
        })?,
        false => filter.hasher_for_queries(),
    };
    let mut inputs = args
        .input
        .resolve()?
        .with_threads(args.threads)
        .appending_values(choice.prints_values, choice.allows_formulas)
        .hiding_keys(choice.quiet);
    if prints_rows {
        inputs = inputs.printing()?;
    }

    let question = Question {
        filter: &filter,
        is_inverted: choice.invert_match,
        prints_rows,
        prints_values: choice.prints_values,
    };
    let (mut headers, mut selected) = (RowPrinter::default(), 0);
    let select = |keys: Keys, selection: &mut Selection| question.select(keys, selection);
    let print = |piece: Piece, selection: &Selection| {
        match piece {
            Piece::Header(header) if prints_rows => {
                headers.push_header(&header.text);
                headers.flush()?;
            }
            Piece::Header(_) => {}
            Piece::Keys(_) => {
                selected += selection.count;
                console::print(&selection.text)?;
            }
        }
        Ok(if choice.quiet && selected > 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    };
    inputs.read_prepared(hasher, Purpose::Query, select, print)?;

    if choice.count && !choice.quiet {
        console::print(format!("{selected}\n")).or_else(ClosedPipe::forgive)?;
    }
    Ok(if selected > 0 {
        Outcome::Success
    } else {
        Outcome::NoMatch
    })
}
