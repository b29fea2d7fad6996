//! Asking for keys that must be read first: those that may be malformed, and the names and
//! addresses that another entry may cover.

use alloc::vec::Vec;

use super::batch::CHUNK;
use super::common::Common;
use crate::base::error::Result;
use crate::container::owners::owner_of;
use crate::container::sections::{Sections, Tag};
use crate::key::{Ancestor, Key, KeyRef, Question, Questions, Schema, Scope, Span};

/// A filter's `contains_hash_many` or `get_hash_many`.
pub(crate) type AskHashes<'a, A> = &'a dyn Fn(&[u64], &mut [A]);

/// Whether a key may be there, or its value. The default is "certainly not".
pub(crate) trait Answer: Copy + Default + PartialEq {
    /// For a key that the filter cannot judge. It may be there, but no value can be made up for it.
    const UNJUDGED: Self;

    /// For addresses that a block covers, and that have no entry of their own.
    fn of_block(sections: &Sections, span: Span, ask: &dyn Fn(u64) -> Self) -> Self;
}

impl Answer for bool {
    const UNJUDGED: Self = true;

    fn of_block(_: &Sections, _: Span, _: &dyn Fn(u64) -> Self) -> Self {
        true
    }
}

impl Answer for Option<u32> {
    const UNJUDGED: Self = None;

    fn of_block(sections: &Sections, span: Span, ask: &dyn Fn(u64) -> Self) -> Self {
        let owner = (sections.get(Tag::OWNERS)).and_then(|section| owner_of(section, span));
        owner.and_then(ask)
    }
}

/// All of a filter that decides an answer, but its structure.
#[derive(Clone, Copy)]
pub(crate) struct Asking<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) sections: &'a Sections,
    pub(crate) scope: Scope,
}

impl Common {
    #[inline]
    pub(crate) fn asking(&self) -> Asking<'_> {
        Asking {
            schema: &self.schema,
            sections: &self.sections,
            scope: self.schema.scope(),
        }
    }

    /// As if every entry covered the names beneath it. It fails for other keys than domains.
    pub(crate) fn asking_parents(&self) -> Result<Asking<'_>> {
        let scope = self.schema.scope_of_parents()?;
        Ok(Asking {
            scope,
            ..self.asking()
        })
    }
}

impl Asking<'_> {
    pub(crate) fn one<A: Answer>(self, key: KeyRef<'_>, ask: &dyn Fn(u64) -> A) -> Result<A> {
        self.schema.with_question(key, |question| match question {
            Question::Hash(hash) => ask(hash),
            Question::Name(name) => {
                self.of_name(name.lineage(&self.schema.hasher, self.scope), ask)
            }
            Question::Addresses(span, hash) => self.of_addresses(span, ask(hash), ask),
        })
    }

    /// The first key that cannot be judged is the error, and the others are answered all the same.
    pub(crate) fn many<K: Key, A: Answer>(
        self,
        key_at: impl Fn(usize) -> K,
        answers: &mut [A],
        ask: AskHashes<'_, A>,
    ) -> Result<()> {
        let push = |index, questions: &mut Questions| {
            key_at(index).with_key_ref(|key| questions.push(self.schema, key))
        };
        self.in_chunks(&push, answers, ask)
    }

    /// Apart from [`Self::many`], so that it is not compiled again for each type of key.
    fn in_chunks<A: Answer>(
        self,
        push: &dyn Fn(usize, &mut Questions) -> Result<u64>,
        answers: &mut [A],
        ask: AskHashes<'_, A>,
    ) -> Result<()> {
        let (mut questions, mut outcome) = (Questions::new(self.scope), Ok(()));
        let (mut hashes, mut places, mut judged) = ([0; CHUNK], [0; CHUNK], [A::default(); CHUNK]);
        for (first, answers) in (0..).step_by(CHUNK).zip(answers.chunks_mut(CHUNK)) {
            questions.clear();
            let mut count = 0;
            for place in 0..answers.len() {
                match push(first + place, &mut questions) {
                    Ok(hash) => (hashes[count], places[count], count) = (hash, place, count + 1),
                    Err(error) => outcome = outcome.and(Err(error.at_key(first + place))),
                }
            }
            self.answer(&questions, &hashes[..count], &mut judged[..count], ask);
            answers.fill(A::UNJUDGED);
            (places[..count].iter().zip(judged)).for_each(|(&place, it)| answers[place] = it);
        }
        outcome
    }

    /// Answers for the keys that have these `hashes` and left these `questions`.
    pub(crate) fn answer<A: Answer>(
        self,
        questions: &Questions,
        hashes: &[u64],
        answers: &mut [A],
        ask: AskHashes<'_, A>,
    ) {
        if questions.lineages().len() > 0 {
            return self.answer_names(questions, answers, ask);
        }
        ask(hashes, answers);
        let ask_one = |hash| {
            let mut answer = [A::default()];
            ask(&[hash], &mut answer);
            answer[0]
        };
        for (answer, &span) in answers.iter_mut().zip(questions.spans()) {
            *answer = self.of_addresses(span, *answer, &ask_one);
        }
    }

    fn answer_names<A: Answer>(self, questions: &Questions, answers: &mut [A], ask: AskHashes<A>) {
        let (mut hashes, mut of_entries) = (Vec::new(), Vec::new());
        let (mut lineages, mut chunk) = (questions.lineages(), Vec::new());
        for answers in answers.chunks_mut(CHUNK) {
            hashes.clear();
            chunk.clear();
            for lineage in lineages.by_ref().take(CHUNK) {
                let start = hashes.len();
                let entries = lineage.iter().flat_map(|ancestor| ancestor.entries());
                entries.for_each(|hash| hashes.push(hash));
                chunk.push((lineage, start..hashes.len()));
            }
            of_entries.resize(hashes.len(), A::default());
            ask(&hashes, &mut of_entries);
            for (answer, (lineage, own)) in answers.iter_mut().zip(&chunk) {
                let mut own = of_entries[own.clone()].iter().copied();
                *answer = match own.clone().any(|it| it != A::default()) {
                    true => {
                        self.of_name(lineage.iter().copied(), |_| own.next().unwrap_or_default())
                    }
                    false => A::default(),
                };
            }
        }
    }

    /// The nearest name with an entry or an exception decides, and on one name the exception.
    /// `ask` gets the entries in turn.
    fn of_name<A: Answer>(
        self,
        mut lineage: impl Iterator<Item = Ancestor>,
        mut ask: impl FnMut(u64) -> A,
    ) -> A {
        let exceptions = &self.sections.exceptions;
        let verdict = lineage.find_map(|name| {
            if exceptions.count() > 0 && name.exceptions().any(|hash| exceptions.hold(hash)) {
                return Some(A::default());
            }
            name.entries().map(&mut ask).find(|&it| it != A::default())
        });
        verdict.unwrap_or_default()
    }

    /// `own` is the answer for the hash of `span`.
    #[inline]
    fn of_addresses<A: Answer>(self, span: Span, own: A, ask: &dyn Fn(u64) -> A) -> A {
        let (sections, passes) = (self.sections, own != A::default());
        let is_listed = passes & span.is_address() | sections.blocks.have_all(span);
        match is_listed && !sections.excepted_blocks.have_any(span) {
            true if passes => own,
            true => A::of_block(sections, span, ask),
            false => A::default(),
        }
    }
}
