//! The name that an export's symbols start with.

use super::{ExportError, Format};

/// Those of C23 and of C++23, since a header serves both.
const C_KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class co_await co_return co_yield compl concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires restrict return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename \
    typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq";

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def \
    del elif else except finally for from global if import in is lambda nonlocal not or pass \
    raise return try while with yield";

const RUST_KEYWORDS: &str = "Self abstract as async await become box break const continue crate do \
    dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe \
    unsized use virtual where while yield";

pub fn check(name: &str, format: Format) -> Result<(), ExportError> {
    let is_letter = |letter: char| letter.is_ascii_alphabetic() || letter == '_';
    if !name.starts_with(is_letter) || !name.chars().all(|c| is_letter(c) || c.is_ascii_digit()) {
        return Err(ExportError::NotAnIdentifier(name.into()));
    }
    // C keeps a leading underscore for itself, and C++ two in a row. Python hides such names.
    if name.split('_').any(str::is_empty) {
        return Err(ExportError::LooseUnderscore(name.into()));
    }
    let (language, keywords) = match format {
        Format::Rust => ("Rust", RUST_KEYWORDS),
        Format::C | Format::StandaloneC => ("C or C++", C_KEYWORDS),
        Format::Python => ("Python", PYTHON_KEYWORDS),
    };
    if keywords.split(' ').any(|keyword| keyword == name) {
        return Err(ExportError::Keyword { name: name.into(), language });
    }
    Ok(())
}
