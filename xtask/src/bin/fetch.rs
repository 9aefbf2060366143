//! Downloads and unpacks the bundles named on the command line.
//!
//! It is a program of its own so that `xtask` starts in seconds, and so that a clone that finds the
//! bundles in place never compiles an HTTP client.

use std::{
    collections::HashMap,
    env,
    fs::{self, File},
    io::{BufReader, Read, Seek, Write},
    path::Path,
    sync::Arc,
    thread,
};

use anyhow::{Context, Result, ensure};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use ring::digest;
use toolchain::{BUNDLES, Bundle, LICENCES, OTHER_BUNDLES};
use ureq::tls::{RootCerts, TlsConfig};

const PROGRESS: &str = "  {msg:<56} {bar:20} {bytes:>10} of {total_bytes}";

fn main() -> Result<()> {
    #[expect(deprecated, reason = "quick to compile; public, pinned files need no more secrecy")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    // The system's trust store knows private authorities, which the built-in list does not.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(cryptography);
    let agent = ureq::Agent::config_builder().tls_config(tls.build()).build().new_agent();
    let open = |package: &str| {
        let url = format!("{}{package}", env!("CONDA_FORGE"));
        let body = agent.get(&url).call().with_context(|| format!("cannot get {url}"))?.into_body();
        Ok((body.content_length().unwrap_or(0), body.into_reader()))
    };
    for name in env::args().skip(1) {
        let mut bundles = BUNDLES.iter().chain(OTHER_BUNDLES);
        let bundle = bundles.find(|bundle| bundle.name == name).context("no such bundle")?;
        announce(bundle);
        install(&resolve(bundle.packages(), &open)?, &bundle.prefix(), &open)?;
    }
    Ok(())
}

fn announce(bundle: &Bundle) {
    eprintln!("Fetching {} from conda-forge into {}", bundle.title, bundle.prefix().display());
    eprintln!("  Licence: {}", bundle.licence);
}

/// The part of a channel's index that we read.
#[derive(serde::Deserialize)]
struct Index {
    #[serde(rename = "packages.conda")]
    packages: HashMap<String, Record>,
}

#[derive(serde::Deserialize)]
struct Record {
    build_number: u64,
    sha256: Option<String>,
}

/// The path and the SHA-256 of each package. A pin that ends in `*` stands for the latest build in the index.
fn resolve<'a, R: Read>(
    pins: impl Iterator<Item = (&'a str, &'a str)>,
    open: &impl Fn(&str) -> Result<(u64, R)>,
) -> Result<Vec<(String, String)>> {
    let (mut indices, mut packages) = (HashMap::<_, Index>::new(), Vec::new());
    for (path, sha256) in pins {
        let Some((platform, start)) = path.strip_suffix('*').and_then(|it| it.split_once('/'))
        else {
            packages.push((path.into(), sha256.into()));
            continue;
        };
        if !indices.contains_key(platform) {
            let text = zstd::decode_all(open(&format!("{platform}/repodata.json.zst"))?.1)?;
            indices.insert(platform, serde_json::from_slice(&text)?);
        }
        let builds = indices[platform].packages.iter().filter(|(name, _)| name.starts_with(start));
        let latest = builds.max_by_key(|&(name, record)| (record.build_number, name));
        let found =
            latest.and_then(|(name, it)| Some((format!("{platform}/{name}"), it.sha256.clone()?)));
        packages.push(
            found.with_context(|| format!("cannot fetch {path}: the channel does not list it"))?,
        );
    }
    Ok(packages)
}

/// `open` gives a package's size and contents. `prefix` appears only when it is complete.
fn install<R: Read>(
    packages: &[(String, String)],
    prefix: &Path,
    open: &(impl Fn(&str) -> Result<(u64, R)> + Sync),
) -> Result<()> {
    toolchain::fill_once(prefix, |folder| fetch_into(folder, packages, open))
}

/// Downloads all packages at once, and unpacks them in their order.
fn fetch_into<R: Read>(
    folder: &Path,
    packages: &[(String, String)],
    open: &(impl Fn(&str) -> Result<(u64, R)> + Sync),
) -> Result<()> {
    let progress = MultiProgress::new();
    let style = ProgressStyle::with_template(PROGRESS)?;
    thread::scope(|scope| {
        let downloads: Vec<_> = packages
            .iter()
            .map(|(package, sha256)| {
                let bar = ProgressBar::no_length().with_style(style.clone());
                let bar = progress.add(bar.with_message(package.to_owned()));
                scope.spawn(move || {
                    let (size, contents) = open(package)?;
                    bar.set_length(size);
                    let file = download(bar.wrap_read(contents), sha256, folder);
                    bar.finish_and_clear();
                    file
                })
            })
            .collect();
        for (download, (package, _)) in downloads.into_iter().zip(packages) {
            let file = download.join().expect("a download does not panic");
            file.and_then(|file| unpack(file, package, folder))
                .with_context(|| format!("cannot fetch {package}"))?;
            progress.suspend(|| eprintln!("  {package}"));
        }
        Ok(())
    })
}

/// Saves `contents` in a nameless file in `folder`, and checks them before anything reads them.
fn download(mut contents: impl Read, expected: &str, folder: &Path) -> Result<File> {
    let mut file = tempfile::tempfile_in(folder)?;
    let mut hash = digest::Context::new(&digest::SHA256);
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = contents.read(&mut buffer)? {
        hash.update(&buffer[..length]);
        file.write_all(&buffer[..length])?;
    }
    let found: String = hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    ensure!(found == expected, "its SHA-256 is {found}, not the pinned {expected}");
    file.rewind()?;
    Ok(file)
}

/// A conda package holds its files, and under `info` their description. It is a zip file of two
/// `.tar.zst`, or in the older format one `.tar.bz2`.
fn unpack(package: File, name: &str, folder: &Path) -> Result<()> {
    let licences = folder.join(LICENCES).join(Path::new(name).file_stem().unwrap_or_default());
    fs::create_dir_all(&licences)?;
    if name.ends_with(".tar.bz2") {
        return unpack_tar(bzip2::read::MultiBzDecoder::new(package), folder, &licences);
    }
    let mut zip = zip::ZipArchive::new(BufReader::new(package))?;
    for index in 0..zip.len() {
        let member = zip.by_index_raw(index)?;
        if member.name_raw().ends_with(b".tar.zst") {
            unpack_tar(zstd::Decoder::new(member)?, folder, &licences)?;
        }
    }
    Ok(())
}

fn unpack_tar(tar: impl Read, folder: &Path, licences: &Path) -> Result<()> {
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if ["info/licenses", "share/licenses"].iter().any(|it| path.starts_with(it)) {
            entry.unpack_in(licences)?;
        } else if !path.starts_with("info") {
            entry.unpack_in(folder)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_without_a_build_takes_the_latest_of_its_version() {
        let index = r#"{"packages.conda": {
            "lld-1.2-b_1.conda": {"build_number": 1, "sha256": "wanted"},
            "lld-1.2-c_0.conda": {"build_number": 0, "sha256": "older"},
            "lld-1.20-a_5.conda": {"build_number": 5, "sha256": "other"}}}"#;
        let index = zstd::encode_all(index.as_bytes(), 0).unwrap();
        let open = |path: &str| {
            assert_eq!(path, "win-64/repodata.json.zst");
            Ok((0, &index[..]))
        };
        let pins = [("win-64/lld-1.2-*", "indexed"), ("noarch/a.conda", "pinned")];
        let expected = [("win-64/lld-1.2-b_1.conda", "wanted"), pins[1]];
        assert_eq!(
            resolve(pins.into_iter(), &open).unwrap(),
            expected.map(|(a, b)| (a.into(), b.into()))
        );
        let error = resolve([("win-64/lld-2-*", "indexed")].into_iter(), &open).unwrap_err();
        assert!(error.to_string().contains("does not list"));
    }

    #[test]
    fn a_wrong_checksum_leaves_no_bundle() {
        // The SHA-256 of "abc", from FIPS 180.
        let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let folder = tempfile::tempdir().unwrap();
        assert!(download(&b"abc"[..], abc, folder.path()).is_ok());

        let prefix = folder.path().join("bundle");
        let error = install(&[("a.conda".into(), abc.into())], &prefix, &|_| Ok((3, &b"abd"[..])))
            .unwrap_err();
        assert!(format!("{error:#}").contains("not the pinned ba7816bf"), "{error:#}");
        assert!(!prefix.exists());
    }
}
