//! WASI itself, for what libc would tidy up or has no call for.

use cubby_sdk::{Error, Result};
use wasip2::clocks::wall_clock::Datetime;
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, NewTimestamp, OpenFlags, PathFlags,
};
use wasip2::io::streams::StreamError;

/// What has been opened. Each operation starts from the newest, at first the preopen.
#[derive(Default)]
pub struct Handles(Vec<Descriptor>);

impl Handles {
    pub fn perform(&mut self, words: &[&str]) -> Result<Option<String>> {
        if self.0.is_empty() {
            self.0.extend(
                preopens::get_directories()
                    .into_iter()
                    .map(|(root, _)| root),
            );
        }
        let this = self.0.last().ok_or("there is no preopen")?;
        // The preopen is `/`, and takes paths without it.
        let is_root = self.0.len() == 1;
        let from_here = |path| {
            if is_root {
                str::trim_start_matches(path, '/')
            } else {
                path
            }
        };
        let follow = PathFlags::SYMLINK_FOLLOW;
        let open = |path, flags| this.open_at(follow, from_here(path), OpenFlags::empty(), flags);
        let epoch = |seconds| {
            NewTimestamp::Timestamp(Datetime {
                seconds,
                nanoseconds: 0,
            })
        };
        match *words {
            ["preopens"] => {
                let names = preopens::get_directories()
                    .into_iter()
                    .map(|(_, name)| name);
                return Ok(Some(Vec::from_iter(names).join(" ")));
            }
            ["open", path] => self.0.push(open(path, DescriptorFlags::READ)?),
            ["open-to-write", path] => self.0.push(open(path, DescriptorFlags::WRITE)?),
            ["open-truncated", path] => {
                let flags = DescriptorFlags::READ;
                self.0
                    .push(this.open_at(follow, from_here(path), OpenFlags::TRUNCATE, flags)?);
            }
            ["symlink", target, path] => this.symlink_at(target, from_here(path))?,
            ["read"] => return Ok(Some(String::from_utf8(this.read(u64::MAX, 0)?.0)?)),
            ["read-size"] => return Ok(Some(this.read(u64::MAX, 0)?.0.len().to_string())),
            ["write", offset, text] => _ = this.write(text.as_bytes(), offset.parse()?)?,
            ["stream", offset, text] => {
                let stream = this.write_via_stream(offset.parse()?)?;
                if let Err(StreamError::LastOperationFailed(error)) =
                    stream.blocking_write_and_flush(text.as_bytes())
                {
                    return Err(types::filesystem_error_code(&error)
                        .ok_or("no code")?
                        .into());
                }
            }
            ["resize", size] => this.set_size(size.parse()?)?,
            ["touch", seconds] => this.set_times(NewTimestamp::Now, epoch(seconds.parse()?))?,
            ["touch-at", path, seconds] => {
                let modified = epoch(seconds.parse()?);
                this.set_times_at(follow, from_here(path), NewTimestamp::NoChange, modified)?;
            }
            ["advise"] => this.advise(0, 0, Advice::Sequential)?,
            ["sync"] => this.sync_data().and_then(|()| this.sync())?,
            ["stat"] => return Ok(Some(format!("{:?}", this.stat()?))),
            ["is", path] => {
                let other = self.0[0].open_at(
                    follow,
                    path.trim_start_matches('/'),
                    OpenFlags::empty(),
                    DescriptorFlags::READ,
                )?;
                return Ok(Some(this.is_same_object(&other).to_string()));
            }
            ["hashes-agree"] => return Ok(Some(hashes_agree(this)?.to_string())),
            _ => return Err(Error::invalid("no such operation")),
        }
        Ok(None)
    }
}

/// Whether each entry has the same hash when it has just been listed as when it is open.
fn hashes_agree(folder: &Descriptor) -> Result<bool> {
    let flags = PathFlags::empty();
    let entries = folder.read_directory()?;
    while let Some(entry) = entries.read_directory_entry()? {
        let listed = folder.metadata_hash_at(flags, &entry.name)?;
        let open = folder.open_at(
            flags,
            &entry.name,
            OpenFlags::empty(),
            DescriptorFlags::READ,
        )?;
        let opened = open.metadata_hash()?;
        if (listed.lower, listed.upper) != (opened.lower, opened.upper) {
            return Ok(false);
        }
    }
    Ok(true)
}
