//! The severity labels, where in a line they count, and what they claim there.

use wf_state::Severity;

use super::denial;

pub(super) const MARKERS: [char; 4] = ['🔴', '🟠', '🟡', '🔵'];

const CRITICAL: &str = r"criticals? | blockers? | blocking | high | p[01] | must[\ -]fix | kritisch\w*
    | cr[ií]ti(c[oa]s?|ques?) | критич\w+ | (심각|치명적)\w* | (重大|致命的?|严重|嚴重)[な的]?(問題|问题)?";
const WARNING: &str = r"warnings? | warn | major | medium | moderate | important | p2 | should[\ -]fix
    | warnung(en)? | advertencias? | avisos? | avertissements? | предупреждени\w | 경고 | 警告";
const INFO: &str =
    r"info(rmational)? | minor | low | p3 | nit(pick)?s? | hinweise? | 정보 | 참고 | 情報 | 信息";
/// What may follow a severity's name within its label, as in "Critical security issues found".
const NOUNS: &str = r"( (\ [a-z]+)??[\ -](issue|finding|problem|bug|concern|defect|flaw|vulnerabilit(y|ie))s?\b
    | [\ -](items?|errors?|risks?|severity|priority|level|found|identified|before\ merg(e|ing)|문제|이슈|사항)\b )*";

/// What a label is attached to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    /// A denial, a count of zero, or a blank in a template.
    Nothing,
    /// No words: findings may follow below.
    Opens,
    /// A number above zero: findings may follow below, and there are some even if none does.
    Counts,
    /// A sentence, which may be about a finding that is made elsewhere.
    Hints,
    Reports,
}

impl Claim {
    /// What a label claims when `words` follow it.
    pub fn of(words: &str) -> Self {
        if pattern!(r"^[\s:,;()\[\]【】]*[.!]?$").is_match(words) {
            Self::Opens
        } else if denial::says_nothing(words.trim_matches([':', ' ', ',', ';', '·', '|'])) {
            Self::Nothing
        } else if denial::is_count(words) {
            Self::Counts
        } else {
            Self::Reports
        }
    }
}

/// A marker or a severity's name, wherever it stands.
fn candidates(text: &str) -> impl Iterator<Item = (Severity, regex::Match<'_>)> {
    let label = pattern!(&format!(
        r"(?ix) (?<critical> 🔴 | \b({CRITICAL})\b{NOUNS} ) | (?<warning> [🟠🟡] | \b({WARNING})\b{NOUNS} )
        | 🔵 | \b({INFO})\b{NOUNS}"
    ));
    label.captures_iter(text).map(|found| match (found.name("critical"), found.name("warning")) {
        (Some(label), _) => (Severity::Critical, label),
        (_, Some(label)) => (Severity::Warning, label),
        _ => (Severity::Info, found.get_match()),
    })
}

/// Whether `text` is a label and nothing else.
pub(super) fn is_bare(text: &str) -> bool {
    text.len() < 80 && matches!(claims(text)[..], [(_, Claim::Opens)])
}

/// Whether `text` begins with a label.
pub(super) fn is_leading(text: &str) -> bool {
    candidates(text).next().is_some_and(|(_, label)| !is_description(&text[..label.start()]))
}

/// Whether `title`, the name of a field or a column, is one whose "high" or "warning" is no severity.
fn rates_something_else(title: &str) -> bool {
    let scale = pattern!(
        r"(?i)\b(confidence|likelihood|coverage|complexity|quality|effort|log level|(overall|residual) risk)\W*$"
    );
    scale.is_match(title)
}

/// Whether `cell`, which is only a label, rates its row. "High" may as well be a size.
pub(super) fn rates_row(title: &str, cell: &str) -> bool {
    let rating =
        pattern!(r"(?i)^$|sev|prio|level|type|class|categ|rating|status|impact|risk|[^ -~]");
    !rates_something_else(title)
        && (rating.is_match(title)
            || !pattern!(r"(?i)^(high|major|medium|minor|low)$").is_match(cell))
}

/// Whether a name is set apart on both sides, unlike that in "Critical CSS is inlined".
fn is_set_apart(before: &str, name: &str, after: &str) -> bool {
    let opening = pattern!(
        r#"(?ix) ( ^\W*((finding|issue|problem|bug|item|\#|[a-z])\ ?\#?[0-9]+\W+|[a-z0-9][.)]\ )?
        | [.;:|·!。(【—–→🔴🟠🟡🔵]\W* | (^|\W)\[ | \s[/-]\s | (`|\w\.\w+(:[0-9-]+)*)\s+ | severity\W+ )
        (new\ |remaining\ )?$"#
    );
    let closing = pattern!(
        r#"(?x) ^\s*( [:\])】|=—–→(\[🔴🟠🟡🔵"<] | -+\s | \.?$ | [.!]\s | \#?[0-9]+\s*([:.)—–-]|$)
        | (in|at)\ (`|[\w/.-]+\.\w|[^:.]{1,60}:) )"#
    );
    let is_loud =
        pattern!(r"^(CRITICAL|WARNING|INFO|BLOCKER|HIGH|MAJOR|MEDIUM|P[0-2]|Must|MUST)| found$")
            .is_match(name)
            || before.contains('⚠');
    let is_closed = closing.is_match(after)
        || ((before.is_empty() || before.ends_with(['(', '['])) && after.starts_with([',', ';']));
    let is_opened =
        opening.is_match(before) || (after.starts_with(':') && (is_loud || before.ends_with(", ")));
    is_opened && (is_closed || is_loud) && !rates_something_else(before)
}

/// Every label in `text`. Labels with no words between them are one, of the highest severity.
pub(super) fn claims(text: &str) -> Vec<(Severity, Claim)> {
    let text = without_mentions(text);
    let counts = |(_, label): &(Severity, regex::Match<'_>)| {
        label.as_str().starts_with(MARKERS)
            || is_set_apart(&text[..label.start()], label.as_str(), &text[label.end()..])
    };
    let labels: Vec<_> = candidates(&text).filter(counts).collect();
    let mut claims = Vec::from_iter(in_prose(&text, &labels).map(|it| (it, Claim::Hints)));
    let mut wordless = None;
    let mut last_words = labels.first().map_or("", |(_, label)| &text[..label.start()]);
    for (at, (severity, label)) in labels.iter().enumerate() {
        let next = labels.get(at + 1).map(|(_, next)| next.start());
        let words = &text[label.end()..next.unwrap_or(text.len())];
        let severity = wordless.take().unwrap_or(Severity::Info).max(*severity);
        if words.contains(char::is_alphanumeric) {
            claims.push((severity, Claim::of(words)));
            last_words = words;
        } else if next.is_some() {
            wordless = Some(severity);
        } else if is_description(last_words) && !denial::says_nothing(last_words) {
            // A label that ends the line rates the words before it, as in "It leaks (critical)".
            claims.push((severity, Claim::Reports));
        } else {
            claims.push((severity, Claim::of(words)));
        }
    }
    claims
}

fn is_description(words: &str) -> bool {
    pattern!(r"\pL").is_match(words)
        && !pattern!(r"(?i)^\W*(new|remaining|severity)\W*$").is_match(words)
}

/// `text` without the labels that are only spoken of: listed together, denied, or explained.
fn without_mentions(text: &str) -> String {
    const LABEL: &str =
        r"([🔴🟡🔵]\s*(?i:critical|warning|info)\b|[🔴🟡🔵]|\b(CRITICAL|WARNING|INFO)\b)";
    let mention = pattern!(&format!(
        r"(?x) ([🔴🟡🔵]\s*=\s*(?i:critical|warning|info)[\s,;.|)]*){{2,}}$
        | (?i:\b(no|not|nothing|any|zero|0)\ (new\ |remaining\ |further\ )?) {LABEL}
          ( (\s*(/|or|nor)\s*{LABEL})+ | [\ -](issue|finding|problem|level|found) | \s*([.,;)]|$) )
        | {LABEL} ( :?(\s*(,|/|or|and))+\s*{LABEL} )+ | {LABEL} \s*(→|[-=]>|means)\s*(FAIL|PASS)\b
        | \b(CRITICAL|WARNING)[\ -](log\ lines|logs|messages|alerts|level)\b | (?i:^important\ note)"
    ));
    let defuse = |found: &regex::Captures<'_>| {
        let found = found.get_match();
        let leads = found.as_str().starts_with(MARKERS)
            && !found.as_str().contains('=')
            && !text[..found.start()].contains(char::is_alphanumeric);
        let is_in_use = leads || pattern!(r"^\s*:\s*[\w`]").is_match(&text[found.end()..]);
        if is_in_use && !found.as_str().ends_with("note") { found.as_str() } else { "no such" }
            .to_owned()
    };
    mention.replace_all(text, defuse).into_owned()
}

/// The highest severity of the faults that prose reports with no label, as "I found one critical
/// issue" does. This is a guess about English, so it can only add a finding.
fn in_prose(text: &str, labels: &[(Severity, regex::Match<'_>)]) -> Option<Severity> {
    let report = pattern!(
        r"(?ix) \b(is|are|'s|found|find|see|has|have|introduces?|leaves?|remains?|spotted|noticed|identified|with)
          \ (still\ |also\ |only\ |just\ )?(an?|one|two|three|several|some|[1-9])\ (new\ )?
          (blocker|(critical|high.severity)(\ [\w-]+){0,2}?\ (bug|issue|concern|flaw|problem|defect|vuln|finding|regression|error|gap|hole|race))
        | (^|[:,(]\s*|\band\ )(one|two|three|[1-9][0-9]?)\ (critical|warning|blocker)s?
          (\ (issue|finding|bug|problem)|(\ (found|remains?))?\s*([,.:;)—–]|and\b|$))
        | \b(this|that|which|it)(\ is|'s)\ (an?\ )?critical\s*([.:;,!—–]|$)
        | \b(rate|consider|classify|flag|mark|call)\w*\ (this|it|that)\ (as\ )?(an?\ )?(critical|warning)
        | (?-i:\b(CRITICAL|WARNING|BLOCKER)\b)"
    );
    let not_a_report = pattern!(
        r"(?ix) n't | \b( no | not | never | nor | none | nothing | without | if | whether | fix(es|ed)
        | resolve[sd] | lint\w* | compiler? | clippy | build | previous | earlier )\b"
    );
    let mut words = text.to_owned();
    for (_, label) in labels {
        words.replace_range(label.range(), &"x".repeat(label.len()));
    }
    let words = pattern!(r#""[^"]+"|“[^”]+”"#).replace_all(&words, "x").replace(", one ", ". one ");
    let mut reported = Vec::new();
    for sentence in
        pattern!(r"(?i)[.!]\s|\b(but|however|and (it|this|there))\b").split(&words).map(str::trim)
    {
        let denied_from = not_a_report.find(sentence).map_or(sentence.len(), |word| word.start());
        let reports = report.find_iter(sentence).take_while(|found| found.start() < denied_from);
        // Capitals are also how log levels are written.
        let is_about_logs = pattern!(r"(?i)\b(logs?|logger|levels?|alerts?)\b").is_match(sentence);
        let reports = reports.filter(|found| !is_about_logs || found.as_str().contains(' '));
        reported.extend(reports.flat_map(|found| candidates(found.as_str())).map(|it| it.0));
    }
    reported.into_iter().max()
}
