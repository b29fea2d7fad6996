//! Refusing breached passwords, offline, from a list of `SHA-1:count` lines.
//!
//! The list here is made up. A real one has two billion lines, and goes through
//! the same code in the same memory. So does the command line:
//! `tamis build list.txt --keys hex --field 1 --delimiter : --fpr 1e-6 -o breached.tamis`.
//!
//! `cargo run --release --example breached_passwords`

use sha1_smol::Sha1;
use tamis::{AnyFilter, Builder, Error, Filter, KeyType};

fn made_up_list() -> impl Iterator<Item = String> {
    (0..100_000).map(|n| {
        let digest = Sha1::from(format!("password{n}")).digest();
        format!("{}:{}", digest.to_string().to_uppercase(), n % 97 + 1)
    })
}

fn main() -> Result<(), Error> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("breached.tamis");

    // Once, where the list is.
    let builder = Builder::new()
        .key_type(KeyType::Hex)
        .fpr(1e-6)
        .memory(512 << 20);
    let mut stream = builder.stream()?;
    for line in made_up_list() {
        let digest = line
            .split_once(':')
            .map_or(&*line, |(digest, _count)| digest);
        stream.insert_text_many(&[digest])?;
    }
    stream.save(&path)?;

    // In each server. The key of a hex filter is the bytes, so a digest goes in as it is.
    let breached = AnyFilter::load(&path)?;
    let is_breached = |password: &str| breached.contains(&Sha1::from(password).digest().bytes());
    for (password, expected) in [("password123", true), ("plinth-otter-marmalade", false)] {
        assert_eq!(is_breached(password), expected);
        println!(
            "{password}: {}",
            if expected { "refused" } else { "accepted" }
        );
    }
    println!(
        "{} passwords in {} bytes",
        breached.key_count(),
        breached.size_in_bytes()
    );
    Ok(())
}
