//! The fixed phrases after which a label reports nothing.
//!
//! Each must match all of the words, so no description of a fault can be taken for one. A phrase
//! that is missing here costs a false failure, never a false pass.

/// What reviewers call their findings.
const FINDINGS: &str = r"((new|other|further|remaining|significant|major|real|blocking|critical|warning|or)[\ -])*
    (issues?|findings?|problems?|concerns?|bugs?|defects?|items?|blockers?|criticals?|warnings?|info)";

/// What may follow "none" or "no issues" without changing its meaning.
const QUALIFIERS: &str = r"(\ ( ((was|were)\ )?(found|identified|detected|noted|observed) | remain(s|ing)?
    | to\ (report|add|flag|raise|note) | worth\ \w+ing | that\ (blocks|would\ block)(\ this)?
    | that\ i\ (can|could)\ (find|see) | outstanding | new | else | further | blocking | critical | here
    | so\ far | at\ this\ (time|level|severity) | this\ round
    | (in|with)\ th(is|e)\ (change|diff|plan|implementation|review|round|category) ))*";

const OTHER_LANGUAGES: &str = r"
      (해당|문제|이슈|사항|특이|발견된|발견|심각한|치명적인?|경고|[은는이가\s])*(없음|없습니다|없다|되지\ 않(음|았습니다))
    | (特に|該当|問題|指摘|事項|重大な|[はも])*(なし|無し|ありません|見つかりません)(でした|です)?
    | (暂?无|無|没有|沒有|未)(发现|發現)?(严重|明显|任何)?(的)?(问题|問題|警告)?
    | kein(e|er)?(\ (gefunden|probleme|befunde))* | aucune?(\ (problème|trouvé|détecté))* | néant | rien
    | ningun[oa] | nenhuma? | nessun[oa] | nada | нет(\ (замечаний|проблем))? | не\ (обнаружено|найдено)
    | отсутствуют | geen | brak | yok | không\ có";

/// The words after the denial that `text` begins with.
fn after_denial(text: &str) -> Option<&str> {
    let denial = pattern!(&format!(
        r"(?ix) ^[^\w`]*( n/a | nil | not\ applicable | all\ (good|clear) | looks\ good | lgtm
        | ( (there\ (is|are|were)\ |i\ (found|have|see)\ )? (none|nothing|(no|zero)\ {FINDINGS})
          | i\ did(\ not|n't)\ find\ (anything|any\ {FINDINGS}|any) | 0(\ {FINDINGS})? ) {QUALIFIERS}
        | {OTHER_LANGUAGES} )\b"
    ));
    Some(&text[denial.find(text)?.end()..])
}

/// Whether the words after a label are a denial, a dash, or a blank such as `<description>`. They
/// may add that the findings of an earlier round are fixed.
pub(super) fn says_nothing(words: &str) -> bool {
    let all_fixed = pattern!(
        r"(?ix) ^\W*( ((the|all|both|one|two|three|previous|earlier|prior|ones?|issues?|findings?|warnings?
          |from|before|last|round|and|F[0-9]+),?\ )+ (is|are|was|were|ha(s|ve)\ been)\ (now\ )?
          (fixed|resolved|addressed) \W* )?$"
    );
    pattern!(r"^([\s.…—–✅✓✔()-]|<(description|finding|issue|place)>)*$").is_match(words)
        || after_denial(words).is_some_and(|rest| all_fixed.is_match(rest))
}

/// Whether an entry under a heading such as "Warnings" says that there are none. It has no label of
/// its own, so a remark may follow. A comma may not: "None, the default, crashes it" is a finding.
pub(super) fn is_empty_entry(text: &str) -> bool {
    let remark = pattern!(r"^([.;!。](\s|$)|\s*([—–✅]|--|\)|\([^)]*\)\W*$)|\s-\s)");
    let scoped = pattern!(
        r"(?ix) ^\W*(none\ found|no\ (\w+\ )?(issues|problems|concerns|findings|blockers)(\ (were\ )?found)?)
        \ (in|with|after|during)\ [^.;]*\W*$"
    );
    let denies = scoped.is_match(text) || after_denial(text).is_some_and(|it| remark.is_match(it));
    says_nothing(text) || (denies && !has_exception(text))
}

/// Whether `text` makes an exception to what was said, or points at a line.
pub(super) fn has_exception(text: &str) -> bool {
    let exception = pattern!(
        r"(?ix) \b(but|except|however|(al)?though|yet|actually|wait|(apart|aside)\ from|other\ than|besides)\b
        | \w:[0-9]"
    );
    exception.is_match(text)
}

/// Whether `words` are a number of findings, as "(2)" and "2 issues found" are.
pub(super) fn is_count(words: &str) -> bool {
    pattern!(&format!(r"(?ix) ^\W*[0-9]+ (\ {FINDINGS})? {QUALIFIERS} \W*$")).is_match(words)
}

/// Whether `words` only describe a class of faults, as those in a line of a legend do.
pub(super) fn is_definition(words: &str) -> bool {
    let vocabulary = pattern!(
        r"(?ix) ^(\W*\b( an? | the | and | or | of | to | be | is | that | must | should | could | can | will
        | bug | crash | security | hole | vulnerabilit(y|ie) | data | loss | fix | address | block | non | merge
        | merging | before | issue | problem | edge | case | unhandled | missing | suggestion | style | nit
        | minor | major | optional | nice | have | improvement | correctness | incorrect | behaviou?r | risk
        | critical | warning | info | informational | potential | serious )(s|e[sd]|ing)?\b)*\W*$"
    );
    vocabulary.is_match(words)
}
