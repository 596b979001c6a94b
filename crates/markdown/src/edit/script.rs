//! A list of edits, checked once and then applied to any number of texts.

use std::{borrow::Cow, cell::OnceCell, ops::Range};

use super::{
    Edit, EditError, EditKind, Fault, Target,
    case::match_case,
    output::Output,
    placement::{place, prepend},
    replacement::Replacement,
};
use crate::{
    diff::Hunk,
    front_matter,
    headings::Headings,
    line_endings::replace_lone_returns,
    lines::shorten,
    outline::{Flavor, body_start},
    search::{Pattern, Rules, Stopped},
    section, wrapped,
};

pub struct Script<'a> {
    steps: Vec<Step<'a>>,
    /// No result may grow past this many bytes.
    limit: usize,
    /// An edit whose target a text lacks is left out for that text.
    pub skips_absent: bool,
    /// Whether to work out the `hunks` of a result.
    pub keeps_hunks: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Edited {
    pub text: String,
    /// For each edit.
    pub matches: Vec<usize>,
    /// How many more matches there would be with `proseOnly`, since a line break interrupts them.
    pub wrapped_count: usize,
    /// The parts of the first text that were replaced as whole sections, so without being quoted.
    pub unquoted: Vec<Range<usize>>,
    /// From the first text to this one.
    pub hunks: Vec<Hunk>,
}

struct Step<'a> {
    edit: &'a Edit,
    new_text: &'a str,
    pattern: Option<Pattern>,
    /// For an edit of all matches of a phrase.
    wrapped_pattern: Option<Pattern>,
    replacement: Option<Replacement<'a>>,
}

/// The text that one edit works on.
struct Subject<'a> {
    text: &'a str,
    flavor: Flavor,
    headings: &'a OnceCell<Headings>,
    must_stop: &'a dyn Fn() -> bool,
    looks_for_causes: bool,
}

impl<'a> Script<'a> {
    pub fn new(edits: &'a [Edit], limit: usize) -> Result<Self, EditError> {
        let (mut steps, mut faults) = (Vec::new(), Vec::new());
        for (edit, number) in edits.iter().zip(1..) {
            match Step::new(edit) {
                Ok(step) => steps.push(step),
                Err(fault) => faults.push((number, fault)),
            }
        }
        if faults.is_empty() {
            Ok(Self { steps, limit, skips_absent: false, keeps_hunks: false })
        } else {
            Err(EditError(faults))
        }
    }

    /// Applies each edit to the result of the last. It goes on past one that fails, to report the others too.
    pub fn apply(&self, text: &str, flavor: Flavor, must_stop: impl Fn() -> bool) -> Result<Edited, EditError> {
        let (mut text, mut headings, mut error) = (Cow::Borrowed(text), OnceCell::new(), EditError(Vec::new()));
        let (mut matches, mut unquoted, mut done) = (vec![0; self.steps.len()], Vec::new(), Vec::<Vec<Hunk>>::new());
        let original = text.clone();
        let mut in_all = Vec::new();
        let mut wrapped_count = 0;
        let last_unquoted = self.steps.iter().rposition(Step::is_unquoted).unwrap_or(0);
        let last_by_section = self.steps.iter().rposition(Step::uses_headings).unwrap_or(0);
        for (index, step) in self.steps.iter().enumerate() {
            let looks_for_causes = !self.skips_absent && error.has_room();
            let subject = Subject { text: &text, flavor, headings: &headings, must_stop: &must_stop, looks_for_causes };
            let mut output = Output::new(&text, self.limit);
            let outcome = step.apply(&subject, &mut output);
            if let Some(pattern) = &step.wrapped_pattern {
                wrapped_count +=
                    pattern.count_wrapped(&text, flavor, outcome.as_ref().unwrap_or(&(0..text.len()))).unwrap_or(0);
            }
            let scope = match outcome {
                Ok(scope) => scope,
                Err(fault) if self.skips_absent && fault.is_absence() => continue,
                Err(fault @ (Fault::Stopped | Fault::TooLarge { .. })) => {
                    error.0.push((index + 1, fault));
                    break;
                }
                Err(fault) => {
                    error.0.push((index + 1, fault));
                    continue;
                }
            };
            matches[index] = output.match_count.max(1);
            let (edited, hunks) = output.finish();
            if let Some((headings, (first, last))) = headings.get_mut().zip(hunks.first().zip(hunks.last()))
                && index < last_by_section
            {
                headings.follow(&text, &(first.old.start..last.old.end), &edited[first.new.start..last.new.end]);
            }
            unquoted.extend(
                step.is_unquoted().then(|| done.iter().rfold(scope, |range, hunks| Hunk::map_to_old(hunks, &range))),
            );
            if self.keeps_hunks {
                in_all = Hunk::compose(&in_all, &hunks);
            }
            text = Cow::Owned(edited);
            done.extend((index < last_unquoted).then_some(hunks));
        }
        if error.0.is_empty() && flavor != Flavor::Code && front_matter::has_become_malformed(&original, &text) {
            let reason = "it would leave the front matter malformed. To change a value, give frontMatter in the target";
            error.0.push((self.steps.len(), reason.into()));
        }
        if error.0.is_empty() {
            Ok(Edited { text: text.into_owned(), wrapped_count, matches, unquoted, hunks: in_all })
        } else {
            Err(error)
        }
    }
}

impl<'a> Step<'a> {
    fn new(edit: &'a Edit) -> Result<Self, Fault> {
        let Target { text, occurrence, all, section, regex, whole_word, prose_only, front_matter, item, preserve_case } =
            &edit.target;
        let [all, is_regex, whole_word, prose_only, ignores_case] =
            [all, regex, whole_word, prose_only, preserve_case].map(|flag| *flag == Some(true));
        let is_at_end = matches!(edit.kind, EditKind::Append | EditKind::Prepend);
        let is_whole_field = front_matter.is_some() && text.is_none();
        let problems = [
            (edit.kind != EditKind::Delete && edit.new_text.is_none(), "newText is required, except by delete"),
            (*occurrence == Some(0), "occurrence counts from 1"),
            (
                is_at_end
                    && (text.is_some()
                        || item.is_some()
                        || (edit.kind == EditKind::Prepend && [section, front_matter] != [&None; 2])),
                "prepend takes no target, and append only a section or a frontMatter key. Leave it out, or use insert_after or insert_before",
            ),
            (item.is_some() && !is_whole_field, "item needs frontMatter, and excludes text"),
            (
                !is_at_end && (text.as_deref() == Some("") || [text, section, front_matter] == [&None; 3]),
                "the target must not be empty",
            ),
            (all && (occurrence.is_some() || [text, item] == [&None; 2]), "all needs text, and excludes occurrence"),
            (
                text.is_none() && (is_regex || whole_word || prose_only || ignores_case),
                "regex, wholeWord, proseOnly and preserveCase need text",
            ),
            (front_matter.is_some() && (section.is_some() || prose_only), "frontMatter excludes section and proseOnly"),
            (
                is_whole_field && !matches!(edit.kind, EditKind::Replace | EditKind::Delete | EditKind::Append),
                "a key of the front matter is set by replace, removed by delete, and gains an item by append",
            ),
        ];
        if let Some((_, reason)) = problems.into_iter().find(|(is_so, _)| *is_so) {
            return Err(reason.into());
        }
        let new_text = edit.new_text.as_deref().filter(|_| edit.kind != EditKind::Delete).unwrap_or_default();
        let rules = Rules { is_regex, ignores_case, whole_word, prose_only };
        let pattern = text.as_deref().map(|text| Pattern::new(text, rules)).transpose();
        let pattern = pattern.map_err(|reason| Fault::Malformed(format!("the regex cannot be used ({reason})")))?;
        let replacement = pattern.as_ref().filter(|_| is_regex).map(|pattern| Replacement::parse(new_text, pattern));
        let wrapped_pattern = text
            .as_deref()
            .filter(|_| all && front_matter.is_none())
            .and_then(|text| Pattern::for_wrapped_phrase(text, rules));
        Ok(Self {
            edit,
            new_text,
            replacement: replacement.transpose().map_err(Fault::Malformed)?,
            pattern,
            wrapped_pattern,
        })
    }

    fn is_unquoted(&self) -> bool {
        self.pattern.is_none()
            && self.edit.target.section.is_some()
            && matches!(self.edit.kind, EditKind::Replace | EditKind::Delete)
    }

    fn uses_headings(&self) -> bool {
        self.edit.target.section.is_some() || self.edit.kind == EditKind::Append
    }

    /// Returns the part of the text that its section or key covers.
    fn apply(&self, subject: &Subject<'_>, output: &mut Output<'_>) -> Result<Range<usize>, Fault> {
        let Edit { kind, target, .. } = self.edit;
        let is_structural = self.pattern.is_none() || target.front_matter.is_some();
        let text = if is_structural { replace_lone_returns(subject.text) } else { subject.text.into() };
        let new_text =
            if let Cow::Owned(_) = text { replace_lone_returns(self.new_text) } else { self.new_text.into() };
        let (text, new_text) = (&*text, &*new_text);
        if (subject.must_stop)() {
            return Err(Fault::Stopped);
        }
        let headings = || subject.headings.get_or_init(|| Headings::of(text, subject.flavor));
        let field = |key: &str| {
            let hint = Some("The front matter has no such key.".to_owned());
            front_matter::find(text, key)?.ok_or_else(|| Fault::Missing { anchor: shorten(key, 120), hint })
        };
        let scope = match (&target.section, &target.front_matter) {
            (Some(name), _) => {
                let occurrence = target.occurrence.filter(|_| self.pattern.is_none());
                section::find(text, &headings().all, name, occurrence).map_err(Fault::Section)?
            }
            (_, Some(key)) if self.pattern.is_some() => {
                let value = field(key)?.value;
                value.end - text[value.clone()].trim_start().len()..value.end
            }
            _ => 0..text.len(),
        };
        let (old, inserted) = match (&self.pattern, &target.front_matter, kind) {
            (Some(pattern), ..) => return self.replace_matches(pattern, subject, &scope, output).map(|()| scope),
            (_, Some(key), _) if target.item.is_some() || *kind == EditKind::Append => {
                let edits = self.edit_items(text, key, new_text)?;
                edits.into_iter().try_for_each(|(old, inserted)| output.replace(old, &inserted, Some(0)))?;
                return Ok(scope);
            }
            (_, Some(key), EditKind::Delete) => (field(key)?.lines, String::new()),
            (_, Some(key), _) => front_matter::set(text, key, new_text)?,
            (_, _, EditKind::Prepend) => prepend(text, new_text),
            _ => place(text, headings(), &scope, *kind, new_text).ok_or(Fault::Unclosed)?,
        };
        // A caller that mixes line endings knows what they are, so they stay as given.
        let is_mixed = new_text.contains('\r') && new_text.matches('\n').count() > new_text.matches("\r\n").count();
        let at = if target.section.is_some() { scope.start } else { old.start };
        output.replace(old, &inserted, (!is_mixed).then_some(at))?;
        Ok(scope)
    }

    fn edit_items(&self, text: &str, key: &str, new_text: &str) -> Result<Vec<(Range<usize>, String)>, Fault> {
        let Some(item) = &self.edit.target.item else {
            return Ok(Vec::from_iter(front_matter::append_item(text, key, new_text)?));
        };
        let new_item = Some(new_text).filter(|_| self.edit.kind == EditKind::Replace);
        let hint = || Some(format!("The front matter has no such item in {key:?}."));
        front_matter::replace_item(text, key, item, new_item)?
            .ok_or_else(|| Fault::Missing { anchor: shorten(item, 120), hint: hint() })
    }

    fn replace_matches(
        &self,
        pattern: &Pattern,
        subject: &Subject<'_>,
        scope: &Range<usize>,
        output: &mut Output<'_>,
    ) -> Result<(), Fault> {
        let (Edit { kind, target, .. }, text) = (self.edit, subject.text);
        let (anchor, haystack) = (target.text.as_deref().unwrap_or_default(), pattern.in_text(text, subject.flavor));
        let all = haystack.all(scope, subject.must_stop).map_err(|Stopped| Fault::Stopped)?;
        let chosen = match (all.len(), target.occurrence) {
            (0, _)
                if (target.whole_word == Some(true) || target.prose_only == Some(true))
                    && text[scope.clone()].contains(anchor) =>
            {
                let hint = Some("It is there, but wholeWord or proseOnly rules out each match.".to_owned());
                return Err(Fault::Missing { anchor: shorten(anchor, 120), hint });
            }
            (0, _) => {
                return Err(Fault::missing(
                    anchor,
                    text,
                    scope.clone(),
                    subject.looks_for_causes && self.replacement.is_none(),
                ));
            }
            (found, Some(number)) if number > found => {
                return Err(Fault::TooFew { anchor: shorten(anchor, 120), found });
            }
            (_, Some(number)) => &all[number - 1..number],
            (found, None) if found == 1 || target.all == Some(true) => &all,
            _ => return Err(Fault::ambiguous(anchor, text, &all)),
        };
        // A caller that writes carriage returns knows the line endings, so they stay as given.
        let adapts = !self.new_text.contains('\r') && !anchor.contains('\r');
        output.match_count = chosen.len();
        let front_matter_end = if subject.flavor == Flavor::Code { 0 } else { body_start(text) };
        let mut value_edits = Vec::new();
        let mut value_bytes = 0;
        for hit in chosen {
            let filled = self.replacement.as_ref().map(|replacement| {
                let groups = replacement.has_groups().then(|| haystack.groups(hit.start, scope)).flatten();
                replacement.fill(groups.as_ref(), output.limit).ok_or(Fault::TooLarge { limit: output.limit })
            });
            let filled = filled.transpose()?;
            if filled.is_some() && (subject.must_stop)() {
                return Err(Fault::Stopped);
            }
            let old = match kind {
                EditKind::InsertBefore => hit.start..hit.start,
                EditKind::InsertAfter => hit.end..hit.end,
                _ => hit.clone(),
            };
            let new_text = filled.as_deref().unwrap_or(self.new_text);
            let preserves_case = target.preserve_case == Some(true) && *kind == EditKind::Replace;
            let new_text = if preserves_case { &match_case(&text[hit.clone()], anchor, new_text) } else { new_text };
            if old.end < front_matter_end && value_bytes <= output.limit {
                value_bytes += new_text.len();
                value_edits.push((old, new_text.to_owned()));
                continue;
            }
            output.replace_values(std::mem::take(&mut value_edits), adapts)?;
            if pattern.is_wrappable && text[old.clone()].contains(['\r', '\n']) && !new_text.contains('\n') {
                let (range, new_text) = wrapped::keep_line_breaks(text, old, new_text);
                output.replace(range.start.max(output.copied())..range.end, &new_text, None)?;
            } else {
                output.replace(old.start.max(output.copied())..old.end, new_text, adapts.then_some(hit.start))?;
            }
        }
        output.replace_values(value_edits, adapts)
    }
}
