//! The filter that a run starts with: a new one, or that of `--state` if it suits the options.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use tamis::{
    AnyFilter, Builder, Filter, Insert, KeyTypes, Kind, QuotientFilter, StoredFilter, Window,
};

use super::seen::now;
use crate::commands::build::RuleArgs;
use crate::target::{Lock, Target};
use crate::{console, filter_file, units};

const DEFAULT_FPR: f64 = 1e-6;

/// A state whose time is further ahead than this was not just saved on a machine nearby.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(60);

/// What the options ask for. One that was left out takes whatever the state has.
pub struct Wanted<'a> {
    pub fpr: Option<f64>,
    pub window: Option<Window>,
    pub rules: &'a RuleArgs,
    /// Of a new filter, unless the rules name another.
    pub usual_key_types: KeyTypes,
}

impl Wanted<'_> {
    /// The filter, and the lock that keeps other updates of the state waiting.
    pub fn filter(&self, state: Option<&Target>) -> Result<(StoredFilter, Option<Lock>)> {
        let Some(state) = state else {
            return Ok((self.create()?, None));
        };
        let load = |verify| {
            if !state.path().exists() {
                return self.create();
            }
            let filter = filter_file::load_stored(state.name(), verify)?;
            self.resume(filter, &state.name().display().to_string())
        };
        // A first look, so that a mistaken name or option gets no lock file.
        load(false)?;
        let lock = state.lock()?;
        let filter = load(true)?;
        warn_if_ahead(&filter, state);
        Ok((filter, Some(lock)))
    }

    fn create(&self) -> Result<StoredFilter> {
        let builder = Builder::new()
            .fpr(self.fpr.unwrap_or(DEFAULT_FPR))
            .key_types(self.rules.keys.unwrap_or(self.usual_key_types))
            .trim(self.rules.trim)
            .ignore_case(self.rules.ignore_case);
        Ok(match self.window {
            Some(window) => builder.window(window)?.into(),
            // It takes keys faster than a quotient filter does, up to about 100 million of them.
            None => builder.kind(Kind::Growing).stream()?.finish()?.into(),
        })
    }

    fn resume(&self, filter: StoredFilter, name: &str) -> Result<StoredFilter> {
        let (fpr, window) = match &filter {
            StoredFilter::Window(filter) => (filter.max_fpr(), Some(filter.window())),
            StoredFilter::Lasting(AnyFilter::Growing(filter)) => (filter.max_fpr(), None),
            StoredFilter::Lasting(AnyFilter::Quotient(filter)) => {
                ensure!(
                    filter.ignores_repeats() || filter.key_count() == 0,
                    "{name} is a quotient filter that keys can be removed from, which dedup would \
                     end; start a state with `tamis dedup LIST --state NEW`"
                );
                (filter.max_fpr(), None)
            }
            other => bail!(
                "{name} is a {} filter; --state takes a new file, one that dedup saved, or one \
                 built with --kind growing",
                other.kind_name()
            ),
        };

        let agree = |agrees: bool, what: &str, flag: &str| {
            ensure!(
                agrees,
                "{name} was started {what}, which cannot change; leave out {flag}"
            );
            Ok(())
        };
        let rate = format!("with a rate of {}", units::rate(fpr));
        agree(self.fpr.is_none_or(|it| it == fpr), &rate, "--fpr")?;
        let length = window.map_or("without a window".into(), |window| {
            format!("with a window of {}", units::window(window))
        });
        let is_same_window = self.window.is_none() || self.window == window;
        agree(is_same_window, &length, "--window")?;
        let (rules, hasher) = (self.rules, filter.hasher());
        agree(!rules.trim || hasher.trims(), "without --trim", "--trim")?;
        let is_same_case = !rules.ignore_case || hasher.ignores_case();
        agree(is_same_case, "without --ignore-case", "--ignore-case")?;

        let mut filter = match filter {
            StoredFilter::Lasting(AnyFilter::Quotient(filter)) => as_set(filter),
            other => other,
        };
        if let Some(wanted) = rules.keys {
            let hasher = *filter.hasher();
            let stored = hasher.key_types().unwrap_or(wanted);
            let rules = Builder::new()
                .seed(hasher.seed())
                .trim(hasher.trims())
                .ignore_case(hasher.ignores_case());
            let is_same_type = filter.adopt(&rules.key_types(wanted).hasher()).is_ok();
            agree(is_same_type, &format!("with {stored} keys"), "--keys")?;
        }
        Ok(filter)
    }
}

fn as_set(filter: QuotientFilter) -> StoredFilter {
    AnyFilter::from(filter.ignoring_repeats()).into()
}

fn warn_if_ahead(filter: &StoredFilter, state: &Target) {
    if let StoredFilter::Window(filter) = filter
        && let Some(lead) = filter.now().and_then(|saved| saved.checked_sub(now()))
        && lead > CLOCK_TOLERANCE
    {
        console::warn(format_args!(
            "{} was saved {} ahead of this clock, and forgets no key until the clock has caught up",
            state.name().display(),
            units::time(Duration::from_secs(lead.as_secs()))
        ));
    }
}
