//! The file that the golden indexes know, and asking any bytes about it. The tests and the
//! `parquet_index` fuzz target share this.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use tamis_parquet::{Error, ParquetIndex, Prober};

/// A value of each column of `orders.parquet`.
const QUESTIONS: [(&str, &str); 4] = [
    ("id", "4"),
    ("city", "Oslo"),
    ("price", "19.9"),
    ("day", "1999-12-31"),
];

/// When the file that was indexed had last been modified.
const MODIFIED: Duration = Duration::from_secs(1_000_000_000);

/// Puts the file in `folder`, with the time that it had when it was indexed.
pub fn place_orders(folder: &Path) -> PathBuf {
    let path = folder.join("orders.parquet");
    fs::write(&path, include_bytes!("../data/orders.parquet")).unwrap();
    let file = File::options().write(true).open(&path).unwrap();
    file.set_modified(UNIX_EPOCH + MODIFIED).unwrap();
    path
}

/// The index as if it had been made of this very file, whose change of status no program can set.
pub fn made_of(index: &[u8], orders: &Path) -> Vec<u8> {
    let modified = (MODIFIED.as_nanos() as u64).to_le_bytes();
    #[cfg(not(unix))]
    let (changed, _) = (modified, orders);
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        let status = orders.metadata().unwrap();
        (status.ctime() * 1_000_000_000 + status.ctime_nsec()).to_le_bytes()
    };
    let mut index = index.to_vec();
    for place in 0..index.len().saturating_sub(16) {
        if index[place..][..8] == modified {
            index[place + 8..][..8].copy_from_slice(&changed);
        }
    }
    reseal(&mut index);
    index
}

/// For each question that the index can answer, the row groups.
pub fn answers(index: &[u8], orders: &Path) -> Result<Vec<Vec<usize>>, Error> {
    let path = orders.with_extension("index");
    // Writing over a file makes ext4 wait for the disk.
    _ = fs::remove_file(&path);
    fs::write(&path, index)?;
    let (index, mut answers) = (ParquetIndex::open(path)?, Vec::new());
    for (column, value) in QUESTIONS {
        let probe = index.probe(&Prober::new(column, &[value]), orders)?;
        answers.extend(probe.map(|probe| probe.row_groups().to_vec()));
    }
    Ok(answers)
}

/// Makes the directory's checksum right, if the trailer's length is within the bytes.
pub fn reseal(index: &mut [u8]) -> Option<()> {
    let (rest, checksum) = index.split_last_chunk_mut::<8>()?;
    let (rest, length) = rest.split_last_chunk::<8>()?;
    let start = (rest.len() as u64).checked_sub(u64::from_le_bytes(*length))?;
    *checksum = xxhash_rust::xxh3::xxh3_64(&rest[start as usize..]).to_le_bytes();
    Some(())
}
