//! The one step that decides how an input is read. It obeys a format that the options give.
//! Otherwise it goes by the first lines, and refuses what it cannot be sure of.

mod columns;
mod sample;

use super::bytes::{Buffer, Elements, starts_array};
use super::entry::{Kind, may_be_files};
use super::error::Error;
use super::formats::header::{self, Header};
use super::formats::json;
use super::formats::list::List;
use super::formats::table::Table;
use super::options::{Delimiter, Format, Options, Purpose, Wanted};
use super::parser::{Layout, Parser};
use super::rows::{Numbering, Rows};
use super::scan::{SEARCH_BYTES, count_lines};
use columns::{Grid, kind_of_most};
use sample::{Listing, Look, SAMPLE_LINES, Sample};

pub struct Shape {
    pub parser: Parser,
    /// Of the rows that are left in the buffer.
    pub numbering: Numbering,
    pub header: Option<Header>,
    pub choice: Option<String>,
    pub kind: Option<Kind>,
}

impl Shape {
    fn new(layout: Layout, options: &Options) -> Self {
        Self {
            kind: match &layout {
                Layout::List(list) => Some(list.kind),
                _ => None,
            },
            parser: Parser {
                layout,
                options: options.clone(),
            },
            numbering: Numbering::default(),
            header: None,
            choice: None,
        }
    }
}

/// Takes from `buffer` what lies above the first row, and no more.
pub fn decide(buffer: &mut Buffer, options: &Options) -> Result<Shape, Error> {
    let may_be_array = matches!(options.format, Format::Auto | Format::Column(_, None));
    let is_array = may_be_array && convert_array(buffer)?;
    if is_array && asks_for_text(options) && options.hides_keys {
        let message = "this may be a JSON array or one key; use --format lines, or name a file";
        return Err(Error::Shape(message.into()));
    }
    let mut shape = match &options.format {
        Format::Column(names, _) if is_array => Shape::new(Layout::Json(names.clone()), options),
        Format::Column(names, delimiter) => with_column(buffer, names, *delimiter, options)?,
        _ => of_lines(buffer, is_array, options)?,
    };
    if is_array {
        shape.numbering.unit = "element";
    }
    if let Some(header) = &mut shape.header {
        if let Layout::Table(table) = &shape.parser.layout {
            header.dialect = Some(table.dialect().clone());
        }
        buffer.discard(header.end);
        shape.numbering.first = header.line + count_lines(&header.text, b'\n').max(1);
        if header.text.ends_with(b"\r") {
            shape.numbering.line_end = b'\r';
        }
    }
    let is_picked = !matches!(shape.parser.layout, Layout::Lines) && shape.parser.part_count() == 1;
    if options.wanted == Wanted::Any && !matches!(options.format, Format::Hosts) && is_picked {
        let (mut look, mut rows) = (Look::default(), Rows::default());
        look.extend(buffer, options, |_, _| false)?;
        let sample = look.of(buffer, options);
        let text = sample.text;
        // A bad row is met again, and reported, in its turn.
        let _ = shape.parser.split(text, shape.numbering, &mut rows);
        let keys = Vec::from_iter(rows.keys(text).take(SAMPLE_LINES));
        shape.kind = shape.kind.or_else(|| kind_of_most(keys.iter().copied()));
        let names = match shape.parser.layout {
            Layout::List(_) => &sample.lines,
            _ => &keys,
        };
        if shape.kind == Some(Kind::Domain) && may_be_files(names) {
            let what = "names of files or of domains; say which with --keys text or --keys domain";
            return Err(sample.refusal(what, options));
        }
    }
    Ok(shape)
}

/// If the input is a JSON array, makes JSON lines of it.
fn convert_array(buffer: &mut Buffer) -> Result<bool, Error> {
    loop {
        let text = buffer.pending();
        match starts_array(text, buffer.at_end() || text.len() >= SEARCH_BYTES) {
            None => buffer.fill()?,
            Some(false) => return Ok(false),
            Some(true) => {
                buffer.convert(|text| Box::new(Elements::new(text)));
                return Ok(true);
            }
        }
    }
}

fn of_lines(buffer: &mut Buffer, is_array: bool, options: &Options) -> Result<Shape, Error> {
    buffer.settle_line_ends()?;
    if matches!(options.format, Format::Lines) {
        return Ok(Shape::new(Layout::Lines, options));
    }
    // A live input is judged by what is at hand. Only a comment or a header waits for the next line.
    let takes_comments =
        matches!(options.format, Format::Auto) && !options.wanted.kinds().is_empty();
    let (mut look, mut least) = (Look::default(), 1);
    loop {
        look.extend(buffer, options, |lines, comments| {
            options.is_live && lines + if takes_comments { 0 } else { comments } >= least
        })?;
        let sample = look.of(buffer, options);
        let may_be_header = least == 1 && !look.is_last && sample.lines.len() == 1;
        match judge(&sample, is_array, options) {
            Ok(None)
                if may_be_header
                    && takes_comments
                    && sample.may_be_header(options.wanted.kinds()) =>
            {
                least = 2
            }
            Ok(Some(shape)) => return Ok(shape),
            Ok(None) => return Ok(Shape::new(plain(options), options)),
            Err(error) => return Err(error),
        }
    }
}

/// Whether a line is piped in to be looked up as text. It may be a password, and so look like anything.
fn asks_for_text(options: &Options) -> bool {
    options.is_live && options.wanted == Wanted::Text && matches!(options.format, Format::Auto)
}

/// The layout of an input that has no shape.
fn plain(options: &Options) -> Layout {
    match options.wanted {
        Wanted::Kind(kind) => Layout::List(List {
            kind,
            is_adblock: false,
        }),
        _ => Layout::Lines,
    }
}

fn judge(sample: &Sample, is_array: bool, options: &Options) -> Result<Option<Shape>, Error> {
    let (kinds, shaped) = (options.wanted.kinds(), |it| {
        Ok(Some(Shape::new(it, options)))
    });
    if asks_for_text(options) && sample.lines.len() <= 1 && !is_array {
        return Ok(None);
    }
    if options.purpose != Purpose::Dedup {
        sample.refuse_web_page(options)?;
    }
    let listing = sample.as_list(if kinds.is_empty() { &Kind::ALL } else { kinds }, false);
    match (&options.format, listing) {
        (Format::Hosts, listing) => {
            return shaped(Layout::List(List {
                kind: Kind::Domain,
                is_adblock: listing.is_some_and(|it| it.list.is_adblock),
            }));
        }
        (Format::Field(..), Some(it))
            if options.purpose == Purpose::Except && !kinds.is_empty() =>
        {
            return Ok(Some(of_list(it, sample, options)));
        }
        (Format::Field(indices, by), _) => return shaped(Layout::Field(indices.clone(), *by)),
        _ if is_array && !sample.text.starts_with(b"{") => {
            return shaped(Layout::Json(vec!["".into()]));
        }
        _ if sample.lines.first().is_some_and(|line| is_wrapped(line)) && !options.is_live => {
            let what = "JSON below a comment, or text in a Markdown fence; remove that, or use --format lines";
            return Err(sample.refusal(what, options));
        }
        (_, Some(it)) if !kinds.is_empty() => return Ok(Some(of_list(it, sample, options))),
        (_, Some(it)) if it.has_rules => {
            let what = "a hosts file or rules for domains; \
                        use --format hosts for the names, or --format lines for whole lines";
            return Err(sample.refusal(what, options));
        }
        (_, Some(_)) => return Ok(None),
        // A line that is no key of such a type is an error anyway.
        _ if options.wanted == Wanted::Other && !is_array => return Ok(None),
        _ => {}
    }
    let Some(grid) = Grid::of_json(sample).or_else(|| Grid::of_table(sample, options)) else {
        return Ok((sample.as_list(kinds, true)).map(|it| of_list(it, sample, options)));
    };
    let (index, kind) = grid.choose(kinds, options)?;
    Ok(Some(Shape {
        choice: Some(grid.options_for(index, options)),
        kind: Some(kind),
        ..of_grid(grid, index, sample, options)
    }))
}

/// Whether `line`, the first that is no comment, shows that the data has something around it.
fn is_wrapped(line: &[u8]) -> bool {
    line.starts_with(b"```") || line == b"[" || starts_array(line, true) == Some(true)
}

fn of_list(mut listing: Listing, sample: &Sample, options: &Options) -> Shape {
    listing.list.is_adblock &= !options.is_live;
    Shape {
        header: (listing.has_header).then(|| Header::at(sample.text, sample.first_span.clone())),
        ..Shape::new(Layout::List(listing.list), options)
    }
}

fn of_grid(grid: Grid, index: usize, sample: &Sample, options: &Options) -> Shape {
    let Some(mut dialect) = grid.dialect else {
        return Shape::new(Layout::Json(vec![grid.names[index].clone()]), options);
    };
    let options = Options {
        comment: dialect.comment.clone(),
        ..options.clone()
    };
    // Fields are quicker than cells, and their rows may be of any width.
    let is_csv = dialect.has_quotes && (grid.header.is_some() || sample.text.contains(&b'"'));
    let layout = if is_csv && dialect.delimiter != Delimiter::Byte(b':') {
        let mut names = grid.names;
        names.resize(
            names.len().max(grid.rows[0].len()).max(index + 1),
            String::new(),
        );
        dialect.skips_spaces = true;
        Layout::Table(Table::new(dialect, names, vec![index]))
    } else {
        Layout::Field(vec![index], dialect.delimiter)
    };
    Shape {
        header: grid.header.map(|span| Header::at(sample.text, span)),
        ..Shape::new(layout, &options)
    }
}

/// Tells JSON lines from CSV, and finds the header of the latter.
fn with_column(
    buffer: &mut Buffer,
    names: &[String],
    delimiter: Option<Delimiter>,
    options: &Options,
) -> Result<Shape, Error> {
    let json = || Shape::new(Layout::Json(names.into()), options);
    if delimiter.is_none() && json::starts(buffer, &names[0], options)? {
        buffer.settle_line_ends()?;
        return Ok(json());
    }
    let error = match header::read(buffer, names, delimiter, options) {
        Ok(Some((header, table))) => {
            let (header, shape) = (Some(header), Shape::new(Layout::Table(table), options));
            return Ok(Shape { header, ..shape });
        }
        Ok(None) => return Ok(Shape::new(Layout::Lines, options)),
        // One of the first lines is damaged, as in a log that was cut.
        Err(Error::UnknownColumn { .. } | Error::Row { .. })
            if json::prevails(buffer.pending()) =>
        {
            return Ok(json());
        }
        Err(error) => error,
    };
    let Error::UnknownColumn { name, columns, .. } = &error else {
        return Err(error);
    };
    let mut look = Look::default();
    look.extend(buffer, options, |_, _| true)?;
    let sample = look.of(buffer, options);
    sample.refuse_web_page(options)?;
    let is_list = columns.len() == 1 || sample.as_list(options.wanted.kinds(), false).is_some();
    if options.purpose == Purpose::Except && is_list {
        let format = Format::Auto;
        return of_lines(
            buffer,
            false,
            &Options {
                format,
                ..options.clone()
            },
        );
    }
    // What is taken for a header may be a key.
    Err(match options.hides_keys {
        true => Error::Shape(format!("no column {name:?}")),
        false => error,
    })
}
