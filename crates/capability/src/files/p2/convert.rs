//! Between the types of `wasi:filesystem` 0.2 and the core's.

use std::time::Duration;

use cubby_platform::fs::{
    self, ErrorCode, FileId, FileKind, Metadata, NewTime, OpenOptions, Times,
};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    self as wasi, DescriptorFlags, DescriptorType, NewTimestamp, OpenFlags,
};

pub fn error_code(code: ErrorCode) -> wasi::ErrorCode {
    macro_rules! by_name {
        ($($name:ident)*) => { match code { $(ErrorCode::$name => wasi::ErrorCode::$name,)* } };
    }
    by_name! {
        Access Already BadDescriptor Busy CrossDevice Exist FileTooLarge IllegalByteSequence
        InProgress InsufficientMemory InsufficientSpace Interrupted Invalid InvalidSeek Io
        IsDirectory Loop NameTooLong NoEntry NotDirectory NotEmpty NotPermitted Overflow Pipe Quota
        ReadOnly TextFileBusy TooManyLinks Unsupported WouldBlock
    }
}

pub fn open_options(how: OpenFlags, flags: DescriptorFlags) -> fs::Result<OpenOptions> {
    // A plugin asks for this with `sync`.
    let synchronous = DescriptorFlags::FILE_INTEGRITY_SYNC
        | DescriptorFlags::DATA_INTEGRITY_SYNC
        | DescriptorFlags::REQUESTED_WRITE_SYNC;
    if flags.intersects(synchronous) {
        return Err(ErrorCode::Unsupported);
    }
    Ok(OpenOptions {
        read: flags.contains(DescriptorFlags::READ),
        write: flags.contains(DescriptorFlags::WRITE),
        create: how.contains(OpenFlags::CREATE),
        exclusive: how.contains(OpenFlags::EXCLUSIVE),
        truncate: how.contains(OpenFlags::TRUNCATE),
        directory: how.contains(OpenFlags::DIRECTORY),
    })
}

pub fn times(accessed: NewTimestamp, modified: NewTimestamp) -> fs::Result<Times> {
    let time = |time| match time {
        NewTimestamp::NoChange => NewTime::Unchanged,
        NewTimestamp::Now => NewTime::Now,
        NewTimestamp::Timestamp(at) => {
            NewTime::At(Duration::new(at.seconds, at.nanoseconds.min(999_999_999)))
        }
    };
    Times::new(time(accessed), time(modified))
}

pub fn kind(kind: FileKind) -> DescriptorType {
    match kind {
        FileKind::File => DescriptorType::RegularFile,
        FileKind::Directory => DescriptorType::Directory,
        FileKind::Symlink => DescriptorType::SymbolicLink,
        FileKind::Fifo => DescriptorType::Fifo,
        FileKind::CharacterDevice => DescriptorType::CharacterDevice,
        FileKind::BlockDevice => DescriptorType::BlockDevice,
        // The preview 1 adapter, which Python and JavaScript guests use, traps on `socket`.
        FileKind::Other => DescriptorType::Unknown,
    }
}

pub fn stat(metadata: Metadata) -> wasi::DescriptorStat {
    let time = |time: Duration| Datetime {
        seconds: time.as_secs(),
        nanoseconds: time.subsec_nanos(),
    };
    wasi::DescriptorStat {
        type_: kind(metadata.kind),
        link_count: metadata.link_count,
        size: metadata.size,
        data_access_timestamp: metadata.accessed.map(time),
        data_modification_timestamp: metadata.modified.map(time),
        status_change_timestamp: metadata.changed.map(time),
    }
}

/// A guest's libc takes the lower half for the inode, and has no device.
pub fn hash(id: FileId) -> wasi::MetadataHashValue {
    let (lower, upper) = (id.inode ^ id.device.rotate_left(40), id.device);
    wasi::MetadataHashValue { lower, upper }
}
