//! The user that this process runs as, and access lists that name nobody else.

use std::ffi::c_void;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY,
    TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{check, check_code, owned, wide};

/// Memory that the system has allocated for an answer.
pub(crate) struct Local(pub(crate) *mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or came from `LocalAlloc`.
        unsafe { LocalFree(self.0) };
    }
}

/// A security descriptor by which this user owns an object, and nobody else may open it.
pub(crate) struct OwnerOnly(pub(crate) Local);

impl OwnerOnly {
    /// What a folder with it comes to hold is private too.
    pub(crate) fn new() -> io::Result<Self> {
        // The owner is named, since an administrator's objects would otherwise be the group's.
        let user = own_id()?;
        let text = wide(format!("O:{user}D:P(A;OICI;FA;;;{user})"));
        let mut descriptor = Local(null_mut());
        // SAFETY: the text ends in a zero, and the answer is ours to free.
        check(unsafe {
            let (text, answer) = (text.as_ptr(), &raw mut descriptor.0);
            let convert = ConvertStringSecurityDescriptorToSecurityDescriptorW;
            convert(text, SDDL_REVISION_1, answer, null_mut())
        })?;
        Ok(Self(descriptor))
    }

    /// These borrow from `self`.
    pub(crate) fn attributes(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.0.0,
            bInheritHandle: 0,
        }
    }
}

/// Whether this user owns the object.
pub(crate) fn owns(object: &impl AsRawHandle) -> io::Result<bool> {
    let (mut owner, mut descriptor) = (null_mut(), Local(null_mut()));
    // SAFETY: the handle is open. The owner points into the descriptor, which outlives its use.
    unsafe {
        check_code(GetSecurityInfo(
            object.as_raw_handle(),
            SE_KERNEL_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &raw mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &raw mut descriptor.0,
        ))?;
        Ok(!owner.is_null() && text_of(owner)? == own_id()?)
    }
}

pub(crate) fn own_token() -> io::Result<OwnedHandle> {
    let mut token = null_mut();
    // SAFETY: the token's handle is new.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        owned(token)
    }
}

/// As in `S-1-5-21-…`.
fn own_id() -> io::Result<String> {
    // The record is followed by the id that it points at, which has at most 68 bytes.
    let (token, mut room, mut length) = (own_token()?, [0_u64; 16], 0);
    let (size, room) = (size_of_val(&room) as u32, room.as_mut_ptr().cast());
    // SAFETY: the buffer has `size` bytes, and is read only once the call has filled it.
    unsafe {
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, room, size, &raw mut length))?;
        text_of((*room.cast::<TOKEN_USER>()).User.Sid)
    }
}

/// # Safety
///
/// `id` must point at a security identifier.
unsafe fn text_of(id: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: the answer ends in a zero, and is ours to free.
    unsafe {
        check(ConvertSidToStringSidW(id, &raw mut text))?;
        let _memory = Local(text.cast());
        let units = (0..).map(|index| *text.add(index)).take_while(|&unit| unit != 0);
        Ok(String::from_utf16_lossy(&units.collect::<Vec<_>>()))
    }
}
