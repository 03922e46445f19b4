# "packaging/build rpm FOLDER" defines release_version, and makes the tarball.

# A distribution's rpm has flags of its own. Debian's has none that harden.
%{!?_hardened_build:%global hardening -fstack-clash-protection -D_FORTIFY_SOURCE=2}
%{!?_unitdir:%global _unitdir /usr/lib/systemd/system}
%{!?python3_sitelib:%global python3_sitelib /usr/lib/python3/dist-packages}

# The modules and adapters are private, and no package that needs PAPI may get its prefix instead.
# Their needs count, but nothing else may depend on them.
%global __provides_exclude_from ^%{_libdir}/pcclient(-papi)?/

Name: pcd
Version: %{release_version}
Release: 1%{?dist}
Summary: CPU performance counters for plain users on shared machines
# libiberty, from binutils-devel, is linked statically.
License: MIT AND LGPL-2.1-or-later
Source0: pcd-%{version}.tar.gz
ExclusiveArch: x86_64 aarch64
BuildRequires: gcc cmake ninja-build scdoc protobuf-c-compiler libpfm-devel uthash-devel
BuildRequires: pkgconfig(libprotobuf-c) pkgconfig(libsystemd) pkgconfig(libevent) pkgconfig(jansson)
BuildRequires: pkgconfig(inih) pkgconfig(libcap) pkgconfig(libseccomp)
BuildRequires: pkgconfig(ncursesw) pkgconfig(libdw) pkgconfig(zlib) binutils-devel python3-devel
BuildRequires: clang pkgconfig(libbpf) pkgconfig(openssl)
Requires(post): systemd
# For the adapters that "pcctl stat --regions" loads.
Recommends: pcd-libs%{?_isa} = %{version}-%{release}

%description
A root daemon opens counters for users, after checking that the work is their
own, so perf_event_paranoid can stay as it is. It also counts every CPU, batch
job or container for Prometheus.

%package libs
Summary: Count regions of a program through the pcd daemon

%description libs
With libpcclient, a program of a plain user counts CPU events in its own
regions, threads and processes.

%package devel
Summary: Development files for libpcclient
Requires: pcd-libs%{?_isa} = %{version}-%{release}

%description devel
The headers of libpcclient, its files for pkg-config and CMake, and a prefix
that build systems take for PAPI's.

%package -n python3-pcclient
Summary: Python package for libpcclient
Requires: pcd-libs = %{version}-%{release}

%description -n python3-pcclient
Regions, phases and counter sets, as context managers and decorators.

%prep
%setup -q

%build
CFLAGS="%{optflags} %{?hardening}" LDFLAGS="%{?build_ldflags}" cmake -B build -G Ninja \
	-DCMAKE_BUILD_TYPE=None -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON \
	-DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} -DPCD_UNIT_FOLDER=%{_unitdir} \
	-DPCD_PYTHON_FOLDER=%{python3_sitelib} -DPCD_BPF=ON
cmake --build build

%install
DESTDIR=%{buildroot} cmake --install build
mkdir -p %{buildroot}%{_sysconfdir}/pcd/pcd.conf.d

%post
systemd-sysusers pcd.conf
if [ "$1" = 1 ]; then
	systemctl --no-reload preset pcd.socket pcd.service pcd-exporter.service || :
fi

%preun
if [ "$1" = 0 ]; then
	systemctl disable --now pcd-exporter.service pcd.socket pcd.service || :
fi

# An upgrade restarts the service alone. Stopping it or its socket would end every session.
%postun
systemctl daemon-reload || :
if [ "$1" != 0 ]; then
	systemctl try-restart pcd.service pcd-exporter.service || :
fi

%post libs -p /sbin/ldconfig
%postun libs -p /sbin/ldconfig

%files
%license LICENSE
%doc README.md docs/*.md docs/images
%dir %{_sysconfdir}/pcd
%dir %{_sysconfdir}/pcd/pcd.conf.d
%{_bindir}/*
%{_prefix}/lib/pcd
%{_unitdir}/*
%{_prefix}/lib/sysusers.d/pcd.conf
%{_datadir}/pcd
%{_datadir}/bash-completion/completions/pcctl
%{_mandir}/man[158]/*

%files libs
%license LICENSE
%{_libdir}/lib*.so.*
%{_libdir}/pcclient
%dir %{_libdir}/pcclient-papi
%dir %{_libdir}/pcclient-papi/lib
%{_libdir}/pcclient-papi/lib/lib*.so.*

%files devel
%{_includedir}/*
%{_libdir}/lib*.so
%{_libdir}/pcclient-papi/include
%{_libdir}/pcclient-papi/lib/lib*.so
%{_libdir}/pcclient-papi/lib/pkgconfig
%{_libdir}/cmake/*
%{_libdir}/pkgconfig/*
%{_mandir}/man3/*

%files -n python3-pcclient
%{python3_sitelib}/pcclient
