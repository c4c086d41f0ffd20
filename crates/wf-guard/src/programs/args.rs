//! A command's words, sorted into flags and operands.
//!
//! Flags and names are given here as lists in one string, such as `"-o --output"`, which keeps the
//! tables of programs short. [`in_list`] says how such a list is read.

/// Whether `list` has `word`. Entries are separated by a space or `|`, and one that ends in `*`
/// is a prefix.
pub fn in_list(list: &str, word: &str) -> bool {
    let mut entries = list.as_bytes().split(|byte| matches!(byte, b' ' | b'|'));
    entries.any(|entry| match entry {
        [] => false,
        [prefix @ .., b'*'] => word.as_bytes().starts_with(prefix),
        _ => entry == word.as_bytes(),
    })
}

/// How a program reads its arguments.
#[derive(Clone, Copy, Default)]
pub struct Syntax<'a> {
    /// Lists of the flags that take a value.
    pub valued: &'a [&'a str],
    /// `-name` is one flag, not four.
    pub single_dash: bool,
    /// Everything from the first operand on is an operand, as in a wrapper.
    pub flags_end_at_operand: bool,
}

impl Syntax<'_> {
    fn takes_value(&self, flag: &str) -> bool {
        self.valued.iter().any(|list| in_list(list, flag))
    }
}

#[derive(Default)]
pub struct Args<'a> {
    words: &'a [String],
    flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a str>,
    /// The index in `words` of each operand.
    operand_positions: Vec<usize>,
    /// How many operands came before `--`, if that was given.
    pub separator: Option<usize>,
}

struct Flag<'a> {
    /// With its dashes.
    name: String,
    value: Option<&'a str>,
}

impl<'a> Args<'a> {
    /// Parses the words of a program whose flags may come anywhere. `valued` lists those that take
    /// a value.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        Self::parse_with(words, Syntax { valued: &[valued], ..Syntax::default() })
    }

    /// Like [`parse`](Self::parse), for a program whose flags all come before its first operand.
    pub fn parse_leading(words: &'a [String], valued: &str) -> Self {
        let syntax = Syntax { valued: &[valued], flags_end_at_operand: true, single_dash: false };
        Self::parse_with(words, syntax)
    }

    pub fn parse_with(words: &'a [String], syntax: Syntax<'_>) -> Self {
        let mut args = Self { words, ..Self::default() };
        let mut rest = words.iter().map(String::as_str).enumerate();
        while let Some((position, word)) = rest.next() {
            let mut next_word = || rest.next().map(|(_, word)| word);
            let flags_have_ended = args.separator.is_some()
                || (syntax.flags_end_at_operand && !args.operands.is_empty());
            if flags_have_ended || word == "-" || !word.starts_with('-') {
                args.operands.push(word);
                args.operand_positions.push(position);
            } else if word == "--" {
                args.separator = Some(args.operands.len());
            } else if !word.starts_with("--") && !syntax.single_dash {
                args.add_short_flags(&word[1..], syntax, next_word);
            } else if let Some((name, value)) = word.split_once('=') {
                args.flags.push(Flag { name: name.into(), value: Some(value) });
            } else {
                let value = if syntax.takes_value(word) { next_word() } else { None };
                args.flags.push(Flag { name: word.into(), value });
            }
        }
        args
    }

    /// Adds a flag for each of `letters`. One that takes a value takes the rest of the letters, or
    /// else the next word.
    fn add_short_flags(
        &mut self,
        letters: &'a str,
        syntax: Syntax<'_>,
        next_word: impl FnOnce() -> Option<&'a str>,
    ) {
        let mut letters = letters.chars();
        while let Some(letter) = letters.next() {
            let name = format!("-{letter}");
            if syntax.takes_value(&name) {
                let attached = letters.as_str();
                let value = if attached.is_empty() { next_word() } else { Some(attached) };
                self.flags.push(Flag { name, value });
                return;
            }
            self.flags.push(Flag { name, value: None });
        }
    }

    /// Whether any flag of `list` is given. An entry such as `--emit=files` asks for that value.
    pub fn has(&self, list: &str) -> bool {
        self.flags.iter().any(|Flag { name, value }| match value {
            Some(value) if in_list(list, &format!("{name}={value}")) => true,
            // `--write=false` and `--dry-run=none` turn the flag off.
            Some("false" | "none") => false,
            _ => in_list(list, name),
        })
    }

    /// The values given to the flags of `list`.
    pub fn values(&self, list: &'a str) -> impl Iterator<Item = &'a str> {
        let listed = self.flags.iter().filter(move |flag| in_list(list, &flag.name));
        listed.filter_map(|flag| flag.value)
    }

    /// All the words from the operand at `index` on, flags included.
    pub fn words_from_operand(&self, index: usize) -> &'a [String] {
        self.operand_positions.get(index).map_or(&[], |&position| &self.words[position..])
    }
}

/// The words after the first one that is in `list`, or none if no word is.
pub fn words_after<'a>(words: &'a [String], list: &str) -> &'a [String] {
    words.splitn(2, |word| in_list(list, word)).nth(1).unwrap_or_default()
}
